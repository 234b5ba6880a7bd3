-- Every change that arrives, once. Add a file to the input folder and run again: only it is read.
-- Rows that break the rule, and lines that are not JSON, go to order_changes_quarantine.
CREATE OR REFRESH STREAMING TABLE order_changes (
  CONSTRAINT positive_amount EXPECT (op = 'delete' OR amount > 0) ON VIOLATION QUARANTINE
) AS
SELECT * FROM STREAM read_files(
  '${input}',
  format => 'json',
  schema => 'id BIGINT, op STRING, customer STRING, amount DECIMAL(10,2), changed_at TIMESTAMP');

-- The latest state of each order, whatever order the changes came in.
CREATE OR REFRESH STREAMING TABLE orders
FLOW AUTO CDC FROM STREAM order_changes
KEYS (id)
APPLY AS DELETE WHEN op = 'delete'
SEQUENCE BY changed_at
COLUMNS * EXCEPT (op);

CREATE OR REFRESH MATERIALIZED VIEW revenue AS
SELECT customer, count(*) AS orders, sum(amount) AS amount FROM orders GROUP BY customer;
