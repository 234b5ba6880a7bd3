package dev.lakebeam.sdk.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpressionSyntaxTest {
  @ParameterizedTest
  @CsvSource(
      delimiterString = "==>",
      quoteCharacter = '§',
      textBlock =
          """
          1 + 2 * 3 - 4                          ==> ((1 + (2 * 3)) - 4)
          a OR b AND NOT c = d                   ==> (a OR (b AND (NOT (c = d))))
          a == b                                 ==> (a = b)
          a <> -b                                ==> (a != (- b))
          a || b || c                            ==> concat(a, b, c)
          a | b & c ^ d                          ==> (a | ((b & c) ^ d))
          a << 1 > b >>> 2                       ==> (shiftleft(a, 1) > shiftrightunsigned(b, 2))
          a NOT BETWEEN 1 AND 2 AND b            ==> ((NOT ((a >= 1) AND (a <= 2))) AND b)
          a IS NOT NULL                          ==> (a IS NOT NULL)
          a IS NOT DISTINCT FROM b               ==> (a <=> b)
          a IS NOT TRUE                          ==> (NOT (a <=> true))
          a NOT IN (1, 2)                        ==> (NOT (a IN (1, 2)))
          a NOT LIKE ALL ('x', 'y')              ==> ((NOT like(a, 'x')) AND (NOT like(a, 'y')))
          a LIKE 'x\\_' ESCAPE '!'               ==> like(a, 'x\\\\_', '!')
          CASE a WHEN 1 THEN 'x' END             ==> CASE WHEN (a = 1) THEN 'x' END
          raw:a.b[0]['C d'][*]::int              ==> CAST(raw:a.b[0]['C d'][*] AS INT)
          s.items[1].`unit price`                ==> s.items[1].`unit price`
          a?::map<string,array<int>>             ==> TRY_CAST(a AS MAP<STRING, ARRAY<INT>>)
          transform(a, (x, i) -> x + i)          ==> transform(a, (x, i) -> (x + i))
          (a, b AS c)                            ==> struct(a, c => b)
          count(DISTINCT a) FILTER (WHERE b)     ==> count(DISTINCT a) FILTER (WHERE b)
          first(a IGNORE NULLS) OVER (ORDER BY b DESC ROWS 2 PRECEDING) ==> first(a) IGNORE NULLS OVER (ORDER BY b DESC NULLS LAST ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)
          trim(LEADING 'x' FROM a)               ==> ltrim('x', a)
          trim('x' FROM a)                       ==> btrim(a, 'x')
          substring(a FROM 2 FOR 3)              ==> substring(a, 2, 3)
          position('x' IN a)                     ==> position('x', a)
          extract(year FROM a)                   ==> extract('YEAR', a)
          datediff(hour, a, b)                   ==> timestampdiff(HOUR, a, b)
          left(current_date(), 4)                ==> left(current_date(), 4)
          date '2026-01-02'                      ==> DATE '2026-01-02'
          INTERVAL 1 WEEK 2 DAYS                 ==> INTERVAL '9' DAY
          INTERVAL '90 minutes'                  ==> INTERVAL '90' MINUTE
          INTERVAL '-1-6' YEAR TO MONTH          ==> INTERVAL '-1-6' YEAR TO MONTH
          INTERVAL '1 0:1:2.5' DAY TO SECOND     ==> INTERVAL '1 00:01:02.5' DAY TO SECOND
          a /* x /* nested */ y */ + 1 -- rest   ==> (a + 1)
          größe + 2nd                            ==> (`größe` + `2nd`)
          """)
  void readsAndPrintsBack(String text, String printed) {
    Expr parsed = TestSql.expression(text);
    assertThat(parsed.sql()).isEqualTo(printed);
    assertThat(TestSql.expression(printed)).isEqualTo(parsed);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          -2147483648          | INT           | -2147483648
          2147483648           | BIGINT        | 2147483648
          -9223372036854775808 | BIGINT        | -9223372036854775808
          9223372036854775808  | DECIMAL(19,0) | 9223372036854775808
          12.50                | DECIMAL(4,2)  | 12.50
          .05                  | DECIMAL(2,2)  | 0.05
          1e2                  | DOUBLE        | 100.0
          1.5f                 | FLOAT         | 1.5
          1e2BD                | DECIMAL(3,0)  | 100
          -128y                | TINYINT       | -128
          0L                   | BIGINT        | 0
          """)
  void typesNumbers(String text, String type, String value) {
    Expr.Literal literal = (Expr.Literal) TestSql.expression(text);
    assertThat(literal.type()).hasToString(type);
    assertThat(literal.value()).hasToString(value);
  }

  @Test
  void readsEscapes() {
    assertThat(TestSql.expression("'a\\n\\u00e9\\101\\'' \"b'\" r'\\d' 'it''s'"))
        .isEqualTo(Expr.string("a\néA'b'\\dit's"));
  }

  @Test
  void comparesByStructure() {
    Expr here = Sql.expression("Lower(T.a)", new Place("a.sql", 1));
    Expr there = Sql.expression("\nlower( t.A )", new Place("b.sql", 7));
    assertThat(here)
        .isEqualTo(there)
        .hasSameHashCodeAs(there)
        .isNotEqualTo(TestSql.expression("lower(t.b)"));
    assertThat(there.place()).isEqualTo(new Place("b.sql", 8));
  }

  @Test
  void namesColumnsAsSparkDoes() {
    assertThat(Stream.of("t.a", "count(*)", "a + 1", "upper('x')", "CAST(a AS INT)", "raw:a.b"))
        .map(text -> TestSql.expression(text).columnName())
        .containsExactly("a", "count(1)", "(a + 1)", "upper(x)", "a", "b");
  }

  @Test
  void keywordsCanNameColumns() {
    Set<String> reserved =
        Set.of(
            "AND",
            "AS",
            "CASE",
            "DISTINCT",
            "ELSE",
            "FALSE",
            "FROM",
            "NOT",
            "NULL",
            "OR",
            "SELECT",
            "THEN",
            "TRUE",
            "WHEN",
            "WHERE");
    for (String word : Tokens.KEYWORDS.keySet()) {
      assertThat(Sql.columns(word + " INT").names()).containsExactly(word);
      assertThat(TestSql.expression("t." + word)).isEqualTo(Expr.name("t", word));
      if (!reserved.contains(word)) {
        Query.Select select =
            (Query.Select)
                Sql.query("SELECT %s, 1 AS %<s, f(%<s), %<s FROM t WHERE %<s > 0".formatted(word));
        Expr name = Expr.name(word);
        assertThat(select.items())
            .containsExactly(
                new Query.Item(name),
                new Query.Item(Expr.integer(1), word),
                new Query.Item(Expr.call("f", name)),
                new Query.Item(name));
      }
    }
  }

  @Test
  void readsSchemas() {
    assertThat(Sql.columns("id long NOT NULL, `a b` struct<x: decimal(5), y varchar(3)>"))
        .hasToString("STRUCT<id: BIGINT, a b: STRUCT<x: DECIMAL(5,0), y: STRING>>");
    assertThat(Sql.typeOrColumns("date date", Place.NOWHERE)).hasToString("STRUCT<date: DATE>");
    assertThat(Sql.typeOrColumns("array<date>", Place.NOWHERE)).hasToString("ARRAY<DATE>");
    assertThat(Sql.hints("user.born DATE", Place.NOWHERE))
        .containsExactly(Map.entry(List.of("user", "born"), Primitive.DATE));
    assertThat(Sql.duration("interval 1 week 1 hour", Place.NOWHERE))
        .isEqualTo(Duration.ofHours(169));
  }
}
