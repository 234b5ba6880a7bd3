package dev.lakebeam.transforms.internal.target;

import dev.lakebeam.delta.internal.log.Metadata;
import dev.lakebeam.delta.internal.log.Snapshot;
import dev.lakebeam.delta.internal.log.TableChange;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.json.WrappedSource;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.types.StructType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The columns that were read from text such as 10,5 or 31/01/2026. A table property lists them, so
 * that a query downstream which would clean them as text is refused too.
 */
public final class RespelledColumns {
  private static final String PROPERTY = "lakebeam.respelledColumns";
  private static final String NAMES = "names";

  private RespelledColumns() {}

  /**
   * Those of a table once it has taken rows.
   *
   * @param given for each column that the rows speak of, whether it is one
   */
  public static Set<String> after(
      @Nullable Metadata table, StructType columns, Map<String, Boolean> given) {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    names.addAll(table == null ? List.of() : listed(table));
    given.keySet().forEach(names::remove);
    given.keySet().stream().filter(given::get).forEach(names::add);
    names.removeIf(name -> !columns.has(name));
    return names;
  }

  /** The change, also noting them. */
  public static TableChange noted(TableChange change, Map<String, Boolean> given) {
    Snapshot base = change.base();
    boolean listed = base != null && base.metadata().properties().containsKey(PROPERTY);
    if (!listed && (!change.changesTable() || !given.containsValue(true))) {
      return change;
    }
    Metadata table = change.metadata();
    Map<String, String> properties = new HashMap<>(change.shape().properties());
    properties.put(
        PROPERTY, new JsonObject().put(NAMES, after(table, table.schema(), given)).toString());
    return change.withShape(change.shape().withProperties(properties));
  }

  public static Set<String> listed(Metadata table) {
    return Set.copyOf(
        JsonObject.parse(table.properties().getOrDefault(PROPERTY, "{}"))
            .list(NAMES, String.class));
  }

  /** The rows, as a source that knows them. */
  public static Source in(Source rows, Set<String> names) {
    return names.isEmpty() ? rows : new Listed(rows, Set.copyOf(names));
  }

  private record Listed(Source rows, Set<String> respelled) implements WrappedSource {}
}
