package dev.lakebeam.transforms.internal.refresh;

import static java.util.Objects.requireNonNullElse;

import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.definition.Owner;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Storage;
import dev.lakebeam.transforms.internal.target.Lake;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;

/** The notes in a lake of how each pipeline was last run. */
public final class NotedRuns {
  public static final String FORMAT = "1";

  private NotedRuns() {}

  public static Location folder(Lake lake) {
    return lake.own("pipelines");
  }

  public static List<JsonObject> newestFirst(Lake lake) throws IOException {
    List<Storage.Entry> entries = new ArrayList<>(folder(lake).listIfAny());
    entries.removeIf(entry -> !entry.name().endsWith(".json") || entry.name().startsWith("."));
    entries.sort(Comparator.comparingLong(Storage.Entry::modifiedMillis).reversed());
    List<JsonObject> notes = new ArrayList<>();
    for (Storage.Entry entry : entries) {
      Location file = folder(lake).resolve(entry.name());
      notes.add(JsonObject.parse(file.readAll()));
      if (!FORMAT.equals(notes.get(notes.size() - 1).get("format"))) {
        throw Problems.newerFormat(file.path());
      }
    }
    return notes;
  }

  /**
   * Whether a pipeline that has neither this one's files nor any of its tables declares the table.
   */
  static boolean anotherDeclares(String table, Lake lake, Owner owner) throws IOException {
    for (JsonObject note : newestFirst(lake)) {
      List<String> tables = note.list("tables", String.class);
      String paths = String.join(", ", new TreeSet<>(note.list("paths", String.class)));
      boolean own =
          owner.environment().equals(requireNonNullElse(note.stringOrNull("environment"), ""))
              && (paths.equals(owner.pipeline())
                  || tables.stream().anyMatch(lake.declared()::contains));
      if (!own && tables.contains(table)) {
        return true;
      }
    }
    return false;
  }
}
