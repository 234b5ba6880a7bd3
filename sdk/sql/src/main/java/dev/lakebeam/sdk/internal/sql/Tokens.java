package dev.lakebeam.sdk.internal.sql;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.sql.grammar.SqlLexer;
import dev.lakebeam.sdk.internal.sql.grammar.SqlParser;
import dev.lakebeam.sdk.internal.text.IntervalText;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.antlr.v4.runtime.CharStream;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonToken;
import org.antlr.v4.runtime.Token;

/** Cuts text into tokens. Spaces and comments are kept, on the hidden channel. */
final class Tokens {
  /** The token type of each keyword, in upper case. */
  static final Map<String, Integer> KEYWORDS = keywords();

  private static final int POINT = new SqlLexer(CharStreams.fromString(".")).nextToken().getType();

  private Tokens() {}

  static List<Token> of(String text, Place start) {
    if (text.length() > Limits.TEXT_LENGTH) {
      throw new DefinitionException(
          start, "The SQL is longer than the limit of " + Limits.TEXT_LENGTH + " characters.");
    }
    SqlLexer lexer = new SqlLexer(CharStreams.fromString(text));
    lexer.setLine(start.line());
    List<Token> tokens = new ArrayList<>();
    for (Token next = lexer.nextToken(); next.getType() != Token.EOF; next = lexer.nextToken()) {
      CommonToken token = (CommonToken) next;
      if (token.getType() == SqlLexer.WORD) {
        token.setType(KEYWORDS.getOrDefault(upper(token), SqlLexer.WORD));
      } else if ((token.getType() == SqlLexer.FRACTION || token.getType() == SqlLexer.TYPED_NUMBER)
          && token.getText().startsWith(".")
          && isPartOfName(lexer.getInputStream().LA(1))) {
        // In t.1st the point ends a name, and starts no number.
        lexer.getInputStream().seek(token.getStartIndex() + 1);
        token.setStopIndex(token.getStartIndex());
        token.setType(POINT);
      } else if (token.getType() == SqlLexer.UNCLOSED
          || (token.getType() == SqlLexer.COMMENT_START && !skipComment(lexer))) {
        throw new DefinitionException(
            place(start, token), "The " + token.getText() + " that opens here is never closed.");
      }
      tokens.add(token);
    }
    return tokens;
  }

  private static boolean isPartOfName(int character) {
    return character == '_' || Character.isLetter(character);
  }

  /** The token's place, in text that starts at {@code start}. */
  static Place place(Place start, Token token) {
    return start.line() == 0 ? start : new Place(start.file(), token.getLine());
  }

  static String upper(Token token) {
    return token.getText().toUpperCase(Locale.ROOT);
  }

  static boolean isHidden(Token token) {
    return token.getChannel() == Token.HIDDEN_CHANNEL;
  }

  /** Whether the token is a keyword or a name with no backticks. */
  static boolean isWord(Token token) {
    return token.getType() == SqlLexer.WORD
        || token.getType() > SqlLexer.VOCABULARY.getMaxTokenType();
  }

  /** The tokens as one line of text, without comments. */
  static String text(List<Token> tokens) {
    StringBuilder text = new StringBuilder();
    boolean gap = false;
    for (Token token : tokens) {
      if (!isHidden(token)) {
        text.append(gap && !text.isEmpty() ? " " : "").append(token.getText());
      }
      gap = isHidden(token);
    }
    return text.toString();
  }

  /** Block comments nest, which a lexer rule could follow only in quadratic time. */
  private static boolean skipComment(SqlLexer lexer) {
    CharStream in = lexer.getInputStream();
    int depth = 1;
    while (depth > 0 && in.LA(1) != CharStream.EOF) {
      boolean opens = in.LA(1) == '/' && in.LA(2) == '*';
      if (opens || (in.LA(1) == '*' && in.LA(2) == '/')) {
        depth += opens ? 1 : -1;
        lexer.getInterpreter().consume(in);
      }
      lexer.getInterpreter().consume(in);
    }
    return depth == 0;
  }

  private static Map<String, Integer> keywords() {
    Map<String, Integer> keywords = new HashMap<>();
    int first = SqlLexer.VOCABULARY.getMaxTokenType() + 1;
    for (int type = first; type <= SqlParser.VOCABULARY.getMaxTokenType(); type++) {
      keywords.put(SqlParser.VOCABULARY.getSymbolicName(type), type);
    }
    keywords.remove("TIME_UNIT");
    for (IntervalText.Span unit : IntervalText.Span.values()) {
      keywords.put(unit.name(), SqlParser.TIME_UNIT);
      keywords.put(unit.name() + "S", SqlParser.TIME_UNIT);
    }
    return Collections.unmodifiableMap(keywords);
  }
}
