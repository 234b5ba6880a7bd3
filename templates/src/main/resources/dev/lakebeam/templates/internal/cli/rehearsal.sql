-- Runs beside the pipeline that init writes, to reach the code that it does not.
CREATE OR REFRESH STREAMING TABLE inferred (
  CONSTRAINT known EXPECT (op IN ('insert', 'update') AND customer IS NOT NULL) ON VIOLATION DROP ROW
) PARTITIONED BY (op) TBLPROPERTIES ('quality' = 'bronze') AS
SELECT id, op, lower(customer) AS customer, amount * 2 AS amount, CAST(changed_at AS TIMESTAMP) AS at
FROM STREAM read_files('${input}', format => 'json');

CREATE OR REFRESH STREAMING TABLE from_csv AS
SELECT * FROM STREAM read_files('csv', format => 'csv');

CREATE OR REFRESH STREAMING TABLE history
FLOW AUTO CDC FROM STREAM read_files('parquet', format => 'parquet')
KEYS (id) APPLY AS DELETE WHEN op = 'delete' SEQUENCE BY changed_at STORED AS SCD TYPE 2;

CREATE OR REFRESH STREAMING TABLES `routed_{op}`
FLOW MULTIPLEX PAYLOAD payload
SELECT op, '{"n": 1, "s": "a"}' AS payload FROM STREAM read_files('${input}', format => 'json');

CREATE OR REFRESH MATERIALIZED VIEW joined AS
SELECT r.customer, to_date(o.changed_at) AS day, count(*) AS n, sum(o.id) AS ids
FROM orders o JOIN revenue r ON o.customer = r.customer
WHERE o.amount <> 0
GROUP BY 1, 2;
