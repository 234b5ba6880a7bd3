package dev.lakebeam.benchmarks;

import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;

/** Materialized views over a table of orders. Each has a column x, whose sum is checked. */
final class QueryCases {
  private QueryCases() {}

  static List<Case> all() {
    String groups = "SELECT id, count(*) AS x, sum(amount) AS amount FROM orders GROUP BY id";
    String join = "SELECT a.id AS x, a.amount, b.email FROM orders a JOIN orders b USING (id)";
    String hot =
        "SELECT a.id AS x, b.email FROM orders a JOIN orders b ON if(a.id % 10 = 0, a.id, 0) = b.id";
    return List.of(
        view(
            "select",
            "",
            "SELECT id AS x, upper(email) AS email, to_date(ts) AS day FROM orders",
            Trial::sumOfIds),
        view(
                "join-small-and-group",
                "select",
                """
                SELECT segment, country, to_date(ts) AS day, sum(id) AS x, sum(amount) AS amount
                FROM orders JOIN (SELECT id AS user_id, 's' || id % 12 AS segment FROM range(200000))
                USING (user_id) GROUP BY ALL
                """,
                Trial::sumOfIds)
            .alsoOnFlink(),
        view(
            "python-function",
            "select",
            "SELECT same(id, email) AS x, upper(email) AS email, to_date(ts) AS day FROM orders; CREATE FUNCTION same(id BIGINT, email STRING) RETURNS BIGINT LANGUAGE PYTHON AS $$return id$$",
            Trial::sumOfIds),
        view(
            "group-decimals",
            "select",
            "SELECT user_id % 1000 AS k, sum(id::DECIMAL(18, 2))::BIGINT AS x FROM orders GROUP BY 1",
            Trial::sumOfIds),
        view(
            "count-distinct",
            "select",
            "SELECT country, count(DISTINCT email) AS x, max(ts) AS ts FROM orders GROUP BY 1",
            trial ->
                LongStream.range(0, trial.rows)
                    .map(id -> id * 104_729 % 5_000_000)
                    .distinct()
                    .count()),
        view("join-skew", "select", hot, Trial::sumOfIds),
        view(
            "join-text-keys",
            "join-skew",
            "SELECT a.id AS x, b.ts FROM orders a JOIN orders b ON 'order ' || a.id = 'order ' || b.id",
            Trial::sumOfIds),
        view(
            "key-lookup",
            "select",
            "SELECT 1 AS x, * FROM orders SEMI JOIN (SELECT id * 997 AS id FROM range(5000)) USING (id)",
            trial -> Math.min(5000, (trial.rows + 996) / 997)),
        view(
            "decimal-arithmetic",
            "group-decimals",
            """
            SELECT country, sum(id::DECIMAL(15, 2) * 1.25 * (1 - 0.20))::BIGINT AS x,
              avg(amount::DECIMAL(9, 2) * 1.07) AS gross FROM orders GROUP BY 1
            """,
            Trial::sumOfIds),
        new Case("view-incremental", "join-small-and-group", QueryCases::incremental),
        new Case("stream-aggregate", "join-small-and-group", QueryCases::streamAggregate),
        view(
            "sort",
            "select",
            "SELECT id AS x, email, ts FROM orders ORDER BY email",
            Trial::sumOfIds),
        view(
                "window-latest",
                "sort",
                """
                SELECT 1 AS x, * FROM orders
                QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY ts DESC) = 1
                """,
                trial -> Math.min(trial.rows, 200_000))
            .alsoOnFlink(),
        view(
            "window-running",
            "sort",
            """
            SELECT count(*) OVER w - row_number() OVER w + 1 AS x, sum(amount) OVER w AS running,
              lag(email) OVER w AS previous
            FROM orders WINDOW w AS (PARTITION BY country ORDER BY ts, id)
            """,
            trial -> trial.rows),
        view("group-20m", "", groups, trial -> trial.rows).sized(20),
        view("join-20m", "group-20m", join, Trial::sumOfIds).sized(20),
        view("join-20m-hot-key", "join-20m", hot, Trial::sumOfIds).sized(20));
  }

  /** A thousandth more orders reach a view of a join and an aggregate. */
  private static void incremental(Trial trial) throws Exception {
    String sql =
        """
        CREATE STREAMING TABLE orders AS SELECT * FROM STREAM read_files('${in}');
        CREATE MATERIALIZED VIEW users AS SELECT id AS user_id, 's' || id % 12 AS segment FROM range(200000);
        CREATE MATERIALIZED VIEW t REFRESH POLICY INCREMENTAL STRICT AS
        SELECT segment, country, to_date(ts) AS day, count(*) AS x FROM orders JOIN users USING (user_id) GROUP BY ALL
        """;
    trial.deliver(trial.inputs.orders(trial.rows));
    trial.refresh(sql);
    trial.deliver(trial.inputs.orders(trial.rows / 1000));
    trial.timed(() -> trial.refresh(sql));
    trial.expect("SELECT sum(x) FROM t", trial.rows + trial.rows / 1000);
  }

  /** The same orders arrive twice, so the second refresh changes every stored group. */
  private static void streamAggregate(Trial trial) throws Exception {
    String sql =
        "CREATE STREAMING TABLE t AS SELECT user_id, count(*) AS x FROM STREAM read_files('${in}') GROUP BY 1";
    trial.deliver(trial.inputs.orders(trial.rows));
    trial.refresh(sql);
    trial.deliver(trial.inputs.orders(trial.rows));
    trial.timed(() -> trial.refresh(sql));
    trial.expect("SELECT sum(x) FROM t", 2L * trial.rows);
  }

  private static Case view(String name, String relative, String query, ToLongFunction<Trial> sum) {
    return new Case(
        name,
        relative,
        trial -> {
          String sql =
              "CREATE TEMPORARY VIEW orders AS SELECT * FROM delta.`%s`; CREATE MATERIALIZED VIEW t AS %s"
                  .formatted(trial.inputs.orders(trial.rows), query);
          trial.timed(() -> trial.refresh(sql));
          trial.expect("SELECT sum(x) FROM t", sum.applyAsLong(trial));
        });
  }
}
