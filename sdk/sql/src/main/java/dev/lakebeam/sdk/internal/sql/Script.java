package dev.lakebeam.sdk.internal.sql;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.expr.SqlSettings;
import dev.lakebeam.sdk.internal.sql.ast.Expr;
import dev.lakebeam.sdk.internal.sql.ast.Query;
import dev.lakebeam.sdk.internal.sql.grammar.SqlLexer;
import dev.lakebeam.sdk.internal.sql.grammar.SqlParser;
import dev.lakebeam.sdk.internal.sql.grammar.SqlParser.LoopHeaderContext;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.antlr.v4.runtime.Token;
import org.jspecify.annotations.Nullable;

/** Cuts a file into statements, carrying out its SET statements and unrolling its loops. */
final class Script {
  /** Takes what a script holds, in order. */
  interface Handler {
    void statement(Fragment sql);

    void set(String name, String value, Place place);
  }

  /** What separates the cells of an exported notebook, which need no semicolons. */
  private static final String CELL_BREAK = "-- COMMAND ----------";

  private static final Pattern ASSIGNMENT = Pattern.compile("(?is)SET ([\\w.-]+) ?= ?(.*)");
  private static final int MOST_PASSES = 100_000;

  private final SqlFile file;
  private final Place start;
  private final LoopRows loopRows;
  private final Handler handler;
  private final Map<String, Setting> settings = new HashMap<>();
  private final Deque<Map<String, Setting>> loops = new ArrayDeque<>();
  private final Substitution substitution;
  private final List<Written> written = new ArrayList<>();
  private int passes;

  Script(SqlFile file, LoopRows loopRows, Handler handler) {
    this.file = file;
    this.start = new Place(file.name(), 1);
    this.loopRows = loopRows;
    this.handler = handler;
    this.substitution = new Substitution(this::setting, this::names, start);
  }

  /** Returns the statements and the headers of loops, as they were written. */
  List<Written> run(Map<String, Setting> given) {
    settings.putAll(given);
    block(Tokens.of(file.text(), start));
    return written;
  }

  private void block(List<Token> tokens) {
    for (int at = visible(tokens, 0); at < tokens.size(); at = visible(tokens, at)) {
      if (arePair(tokens, at, SqlParser.FOR, SqlParser.EACH)) {
        at = loop(tokens, at);
        continue;
      }
      int end = at;
      while (end < tokens.size() && !endsStatement(tokens.get(end))) {
        end++;
      }
      if (tokens.get(at).getType() == SqlParser.SET) {
        set(substitution.apply(tokens.subList(at, end)));
      } else if (end > at) {
        handler.statement(fragment(tokens.subList(at, end)));
      }
      at = end + 1;
    }
  }

  private static boolean endsStatement(Token token) {
    return token.getType() == SqlLexer.SEMICOLON
        || (token.getType() == SqlLexer.LINE_COMMENT && token.getText().startsWith(CELL_BREAK));
  }

  private void set(List<Token> tokens) {
    Place place = Tokens.place(start, tokens.get(0));
    Matcher assignment =
        ASSIGNMENT.matcher(
            Tokens.text(tokens)
                .replaceFirst("(?i)^SET TIME ZONE ", "SET " + SqlSettings.ZONE + " = "));
    if (Tokens.text(tokens).matches("(?i)SET [\\w.-]+")) {
      // In a notebook this shows the value, and changes nothing.
      return;
    } else if (!assignment.matches()) {
      throw new DefinitionException(place, "Write SET name = value.");
    }
    String name = assignment.group(1);
    String sql = assignment.group(2);
    List<Token> value = Tokens.of(sql, place);
    boolean isString = value.size() == 1 && value.get(0).getType() == SqlLexer.STRING;
    String text = isString ? Literals.string(value.get(0)) : sql;
    Setting old = settings.get(name);
    if (old == null || !old.pinned()) {
      settings.put(name, new Setting(text, sql, file.folder(), false));
      handler.set(name, text, place);
    }
  }

  /** Runs the loop that starts at {@code from}, and returns the position after its END FOR. */
  private int loop(List<Token> tokens, int from) {
    Place place = Tokens.place(start, tokens.get(from));
    int body = -1;
    int depth = 0;
    for (int at = from; at < tokens.size(); at++) {
      if (arePair(tokens, at, SqlParser.FOR, SqlParser.EACH) && ++depth > Limits.NESTING) {
        throw Limits.tooDeep(place);
      } else if (body < 0 && opensBody(tokens, at)) {
        body = visible(tokens, at + 1) + 1;
      } else if (body >= 0 && closesLoop(tokens, at) && --depth == 0) {
        repeat(fragment(tokens.subList(from, body)), tokens.subList(body, at), place);
        return visible(tokens, at + 1) + 1;
      }
    }
    throw new DefinitionException(
        place,
        "This loop has no %s. Write FOR EACH (a, b) IN (...) DO statements END FOR;"
            .formatted(body < 0 ? "DO" : "END FOR"));
  }

  /** Finds the {@code ) DO} that a statement follows, as a column may have the alias {@code do}. */
  private static boolean opensBody(List<Token> tokens, int at) {
    int next = visible(tokens, at + 1);
    int after = visible(tokens, next + 1);
    return after < tokens.size()
        && tokens.get(next).getType() == SqlParser.DO
        && tokens.get(at).getText().equals(")")
        && Tokens.isWord(tokens.get(after))
        && tokens.get(after).getType() != SqlParser.FROM;
  }

  private static boolean closesLoop(List<Token> tokens, int at) {
    return arePair(tokens, at, SqlParser.END, SqlParser.FOR);
  }

  private void repeat(Fragment sql, List<Token> body, Place place) {
    LoopHeaderContext header = sql.parse(SqlParser::loopHeader);
    List<String> variables =
        header.word() != null
            ? List.of(Names.of(header.word()))
            : Names.distinct(header.names(), sql);
    List<List<@Nullable String>> rows = rows(new Queries(sql).query(header.query()), place);
    passes += rows.size();
    if (rows.size() > LoopRows.MOST || passes > MOST_PASSES) {
      throw new DefinitionException(
          place,
          "FOR EACH has too many rows: the limit is %d in a loop and %d in a file."
              .formatted(LoopRows.MOST, MOST_PASSES));
    }
    for (List<@Nullable String> row : rows) {
      if (row.size() != variables.size()) {
        throw new DefinitionException(
            place,
            "FOR EACH names %d variables %s, but a row has %d values %s."
                .formatted(variables.size(), variables, row.size(), row));
      }
      Map<String, Setting> scope = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
      for (int i = 0; i < row.size(); i++) {
        String value = row.get(i);
        scope.put(
            variables.get(i),
            new Setting(value, value == null ? "NULL" : value, file.folder(), true));
      }
      loops.push(scope);
      block(body);
      loops.pop();
    }
  }

  private List<List<@Nullable String>> rows(Query query, Place place) {
    if (!(query instanceof Query.Values values)) {
      return loopRows.of(query, place);
    }
    List<List<@Nullable String>> rows = new ArrayList<>();
    for (List<Expr> written : values.rows()) {
      List<@Nullable String> row = new ArrayList<>();
      for (Expr value : written) {
        if (!(value instanceof Expr.Literal literal) || !isPlain(literal)) {
          return loopRows.of(query, place);
        }
        row.add(literal.value() == null ? null : literal.value().toString());
      }
      rows.add(row);
    }
    return rows;
  }

  private static boolean isPlain(Expr.Literal literal) {
    return literal.type() instanceof Primitive type
        && (type == Primitive.STRING || type == Primitive.VOID || type.isIntegral());
  }

  private Fragment fragment(List<Token> tokens) {
    Place place = Tokens.place(start, tokens.get(0));
    String text = tokens.stream().map(Token::getText).collect(Collectors.joining()).strip();
    Written source =
        new Written(
            text,
            file.folder(),
            substitution.settingsIn(Tokens.text(tokens)),
            new HashSet<>(),
            place);
    written.add(source);
    return new Fragment(substitution.apply(tokens), place, source);
  }

  private @Nullable Setting setting(String name) {
    for (Map<String, Setting> scope : loops) {
      if (scope.containsKey(name)) {
        return scope.get(name);
      }
    }
    return settings.get(name);
  }

  private Collection<String> names() {
    Set<String> names = new TreeSet<>(settings.keySet());
    loops.forEach(scope -> names.addAll(scope.keySet()));
    return names;
  }

  private static boolean arePair(List<Token> tokens, int at, int first, int second) {
    if (tokens.get(at).getType() != first) {
      return false;
    }
    int next = visible(tokens, at + 1);
    return next < tokens.size() && tokens.get(next).getType() == second;
  }

  /** The first position from here on that holds neither space nor a comment. */
  private static int visible(List<Token> tokens, int from) {
    int at = from;
    while (at < tokens.size() && Tokens.isHidden(tokens.get(at))) {
      at++;
    }
    return at;
  }
}
