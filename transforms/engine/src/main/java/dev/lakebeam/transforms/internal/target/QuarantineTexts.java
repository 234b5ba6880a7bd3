package dev.lakebeam.transforms.internal.target;

import static java.util.Objects.requireNonNullElse;

import dev.lakebeam.delta.internal.columns.ColumnChange;
import dev.lakebeam.delta.internal.columns.ColumnRewrite;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.batch.BooleanVector;
import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.Vector;
import dev.lakebeam.sdk.internal.expr.Expression;
import dev.lakebeam.sdk.internal.expr.Expressions;
import dev.lakebeam.sdk.internal.json.RescuedValues;
import dev.lakebeam.sdk.internal.types.Primitive;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes a change of columns into the JSON that a quarantine has of its records. Other text is left
 * as it is, since nothing tells where a value stands in it.
 *
 * @param earlierNames what the dropped columns are called before the table, less the names from
 *     which other columns are computed
 * @param chosen true for the rows that are the table's; null if all are
 */
public record QuarantineTexts(
    ColumnChange change, Set<String> earlierNames, @Nullable Expression chosen)
    implements ColumnRewrite.Amendment {

  @Override
  public Batch apply(Batch stored) {
    if (change.paths().isEmpty()) {
      return stored;
    }
    BooleanVector own = chosen == null ? null : Expressions.test(chosen, stored);
    List<Vector> columns = new ArrayList<>(stored.columns());
    for (String name : List.of(Quarantine.RAW, Quarantine.ROW)) {
      int at = stored.schema().indexOf(name);
      if (at >= 0) {
        Vector texts = stored.column(at);
        Vector atTable = edited(texts, change.paths(), change.newName());
        Vector before = edited(texts, earlierPaths(), null);
        List<@Nullable Object> values = new ArrayList<>();
        for (int row = 0; row < stored.size(); row++) {
          Vector source =
              own != null && !own.isTrue(row) ? texts : isAtTable(stored, row) ? atTable : before;
          values.add(texts.isNull(row) ? null : requireNonNullElse(source.get(row), "{}"));
        }
        columns.set(at, Vector.of(Primitive.STRING, values));
      }
    }
    return stored.withColumns(stored.schema(), columns);
  }

  /** A rename leaves the source's names as they are. */
  private List<List<String>> earlierPaths() {
    return change.newName() != null
        ? List.of()
        : Stream.concat(
                earlierNames.stream().map(List::of),
                change.paths().stream().filter(path -> path.size() > 1))
            .toList();
  }

  private static boolean isAtTable(Batch stored, int row) {
    int stage = stored.schema().indexOf(Quarantine.STAGE);
    return stage >= 0 && Stages.TABLE.equals(stored.column(stage).get(row));
  }

  private static Vector edited(Vector texts, List<List<String>> paths, @Nullable String name) {
    Vector edited = texts;
    for (List<String> path : paths) {
      edited = RescuedValues.renamed((BytesVector) edited, path, name);
    }
    return edited;
  }
}
