package dev.lakebeam.sdk.internal.query.maintain;

import dev.lakebeam.sdk.DefinitionException;
import dev.lakebeam.sdk.Place;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.expr.Casts;
import dev.lakebeam.sdk.internal.expr.ColumnRef;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Literal;
import dev.lakebeam.sdk.internal.expr.TypeRules;
import dev.lakebeam.sdk.internal.query.plan.Plan;
import dev.lakebeam.sdk.internal.types.DataType;
import dev.lakebeam.sdk.internal.types.Field;
import dev.lakebeam.sdk.internal.types.Primitive;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.sdk.internal.work.Work;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The states that a stream's last refresh left. Its input may be gone, so a query that they do not
 * suit is refused.
 *
 * @param stored null if the flow has not run
 * @param watermarks how far each stream had come
 * @param edited whether the definition has changed since
 */
public record StreamStates(
    StateStore store,
    @Nullable List<State> stored,
    Map<String, Long> watermarks,
    boolean edited,
    Place place)
    implements Serializable {
  /** The state of the next operator, converted if its columns have widened. */
  Work<KeptRows> open(Effects before, String purpose, List<ColumnRef> columns, Algebra algebra)
      throws IOException {
    KeptRows empty = KeptRows.empty(purpose, columns, store, algebra);
    int number = before.states().size();
    if (stored == null) {
      return Work.done(empty);
    } else if (number >= stored.size()
        || !stored.get(number).purpose().equals(empty.state().purpose())) {
      throw refusal(
          "it now needs state for "
              + purpose
              + (number < stored.size()
                  ? ", and has it for " + stored.get(number).purpose()
                  : ", which its earlier rows are not in"));
    }
    State found = stored.get(number);
    State old =
        new State(empty.state().purpose(), found.columns(), found.parts(), found.watermark());
    StructType wanted = empty.state().columns();
    if (old.columns().equals(wanted)) {
      return Work.done(new KeptRows(old, columns, store, algebra));
    }
    List<ColumnRef> oldColumns =
        IntStream.range(0, old.columns().size())
            .mapToObj(
                i ->
                    algebra.column(
                        Algebra.Series.TABLE,
                        i,
                        old.columns().field(i).name(),
                        old.columns().field(i).type()))
            .toList();
    List<Expression> values =
        wanted.fields().stream()
            .map(field -> carried(field, old.columns(), oldColumns, purpose))
            .toList();
    if (!old.columns().names().stream().allMatch(wanted::has)) {
      throw refusal(difference(purpose, old.columns(), wanted));
    }
    Plan converted =
        new Plan.Extend(new KeptRows(old, oldColumns, store, algebra).rows(), columns, values);
    return empty
        .at(old.watermark())
        .change(old.parts().isEmpty() ? List.of() : List.of(converted), List.of())
        .map(KeptRows.Written::rows);
  }

  /** A column that comes with no edit is new in the stream too, and so was NULL before. */
  private Expression carried(
      Field field, StructType old, List<ColumnRef> oldColumns, String purpose) {
    int at = old.indexOf(field.name());
    if (at < 0 && !edited) {
      return new Literal(field.type(), null);
    } else if (at < 0) {
      throw refusal(purpose + " has kept " + old.names() + ", and now needs " + field.name());
    } else if (!widens(old.field(at).type(), field.type())) {
      throw refusal(
          purpose
              + " has kept "
              + field.name()
              + " as "
              + old.field(at).type()
              + ", and now needs "
              + field.type());
    }
    return Casts.cast(oldColumns.get(at), field.type(), place);
  }

  private static boolean widens(DataType from, DataType to) {
    return from != Primitive.STRING ? to.equals(TypeRules.common(from, to)) : from.equals(to);
  }

  private static String difference(String purpose, StructType old, StructType wanted) {
    return purpose + " has kept " + old.names() + ", and now takes " + wanted.names();
  }

  /** Refuses a query that would leave a state behind. */
  public void requireAllUsed(Effects effects) {
    if (stored != null && stored.size() > effects.states().size()) {
      throw refusal(
          "it no longer does the "
              + stored.get(effects.states().size()).purpose()
              + " that it has state for");
    }
  }

  private DefinitionException refusal(String why) {
    return Problems.needsRebuild(
        place, "The query has changed in a way that its state cannot follow: " + why + ".");
  }
}
