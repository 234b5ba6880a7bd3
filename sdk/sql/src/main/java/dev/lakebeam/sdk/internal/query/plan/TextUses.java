package dev.lakebeam.sdk.internal.query.plan;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.expr.Call;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.FieldAccess;
import dev.lakebeam.sdk.internal.json.InferredSource;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Refuses a query that treats as text a column which was read from text such as 1.234,5. It was
 * written for the file's spelling, and would get SQL's.
 */
public final class TextUses {
  private static final Pattern KEEPING_TEXT =
      Pattern.compile(
          "(?i).*struct|.?trim|upper|lower|nullif|replace|concat(_ws)?|\\|\\||(try_)?cast");

  /** By number, the columns of the plan that are such a column, with its name. */
  private final Map<Integer, Field> respelled = new HashMap<>();

  /** By number, the columns that hold dates which stayed text. */
  private final BitSet undecided = new BitSet();

  private TextUses() {}

  /** Checks the plan, and gives what it has learned of its columns. */
  public static TextUses check(Plan plan) {
    TextUses uses = new TextUses();
    uses.visit(plan);
    return uses;
  }

  /** The names of those columns that are such a column, or hold dates which stayed text. */
  public List<String> among(List<ColumnRef> columns) {
    return columns.stream()
        .filter(
            it ->
                respelled.containsKey(it.index())
                    || (it.type() == Primitive.STRING && isUndecided(it)))
        .map(ColumnRef::name)
        .toList();
  }

  /** The mistake, with the same advice if it speaks of such a column of the inputs. */
  public static DefinitionException explained(DefinitionException mistake, List<Source> inputs) {
    String message = String.valueOf(mistake.getMessage());
    for (Source input : inputs) {
      for (String name : respelledIn(input, false)) {
        if (Pattern.compile("(?i)(?<!\\w)" + Pattern.quote(name) + "(?!\\w)")
            .matcher(message)
            .find()) {
          Field column = input.schema().field(input.schema().indexOf(name));
          return new DefinitionException(message + " " + advice(column));
        }
      }
    }
    return mistake;
  }

  /** Refuses to order events by dates that stayed text, alone or in a struct. */
  public void checkSequence(Expression sequence, Place place) {
    if (isUndecided(sequence)) {
      List<Expression> culprits = new ArrayList<>();
      sequence.visit(
          node -> {
            if (node instanceof ColumnRef && isUndecided(node)) {
              culprits.add(node);
            }
          });
      throw new DefinitionException(
          place,
          "%s would order events as text, because its dates do not show the order of their parts, or their century. Sequence by to_timestamp of it with a pattern, or set dateFormat or timestampFormat where it is read, with a full refresh if a table holds it already."
              .formatted(culprits.get(0)));
    }
  }

  /** Whether it holds such dates with their parts in the file's order. */
  private boolean isUndecided(Expression value) {
    if (value instanceof ColumnRef column) {
      return undecided.get(column.index());
    }
    boolean passes =
        value instanceof Call call
            ? KEEPING_TEXT.matcher(call.name()).matches()
            : !(value instanceof FieldAccess);
    return passes
        && (value.type() == Primitive.STRING || value.type() instanceof StructType)
        && value.children().stream().anyMatch(this::isUndecided);
  }

  private static List<String> respelledIn(Source input, boolean text) {
    StructType schema = input.schema();
    return InferredSource.respelledIn(input).stream()
        .filter(name -> text == (schema.field(schema.indexOf(name)).type() == Primitive.STRING))
        .toList();
  }

  private static String advice(Field column) {
    return "%1$s is read as a %2$s from the way that its file spells it, so it needs no cleaning. To have its text, set schemaHints => '%3$s STRING', with a full refresh if a table holds it already."
        .formatted(
            column.name(),
            column.type(),
            column.name().matches("\\w+") ? column.name() : "`" + column.name() + "`");
  }

  private void visit(Plan plan) {
    plan.inputs().forEach(this::visit);
    if (plan instanceof Plan.Read read) {
      StructType schema = read.source().schema();
      for (String name : respelledIn(read.source(), false)) {
        respelled.put(
            read.output().get(schema.indexOf(name)).index(), schema.field(schema.indexOf(name)));
      }
      respelledIn(read.source(), true)
          .forEach(name -> undecided.set(read.output().get(schema.indexOf(name)).index()));
    } else if (respelled.isEmpty() && undecided.isEmpty()) {
      return;
    } else if (plan instanceof Plan.Extend extend) {
      for (int i = 0; i < extend.columns().size(); i++) {
        check(extend.values().get(i));
        inherit(extend.columns().get(i), extend.values().get(i));
      }
    } else if (plan instanceof Plan.Union union) {
      for (int i = 0; i < union.output().size(); i++) {
        for (List<ColumnRef> input : union.columns()) {
          inherit(union.output().get(i), input.get(i));
        }
      }
    } else if (plan instanceof Plan.Filter filter) {
      check(filter.condition());
    } else if (plan instanceof Plan.Join join) {
      check(join.condition());
    } else if (plan instanceof Plan.Group group) {
      group.measures().forEach(measure -> measure.reads().forEach(this::check));
    }
  }

  private void inherit(ColumnRef column, Expression value) {
    if (isUndecided(value)) {
      undecided.set(column.index());
    }
    if (value instanceof ColumnRef same && respelled.containsKey(same.index())) {
      respelled.put(column.index(), respelled.get(same.index()));
    }
  }

  private void check(Expression expression) {
    expression.visit(
        node -> {
          if (node instanceof Call call
              && call.type() == Primitive.STRING
              && call.name().toLowerCase(Locale.ROOT).endsWith("cast")
              && call.arguments().get(0) instanceof ColumnRef value) {
            Field column = respelled.get(value.index());
            if (column != null) {
              throw new DefinitionException(
                  call.place(), "The query treats " + value + " as text. " + advice(column));
            }
          }
        });
  }
}
