package dev.lakebeam.transforms.internal.source.files;

import dev.lakebeam.sdk.internal.json.Findings;
import dev.lakebeam.sdk.internal.json.JsonObject;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.sdk.internal.storage.Storage;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;

/**
 * What the slices of a stream learn as they read, on its way to the step that stores the progress.
 * Each leaves a file in a scratch folder, and a second reading of a slice adds nothing new.
 */
record Notes(Location folder) implements Serializable {
  private static final String PARTS = "parts";
  private static final String FINDINGS = "findings";

  private static final String HEADERS = "headers";
  private static final String REWORDED = "reworded";

  /**
   * For each file the parts of its {@link Checksum}, the distinct CSV headers, the {@link LostText}
   * of the values, and the findings.
   */
  record Noted(
      Map<String, List<String>> parts,
      Set<List<String>> headers,
      Set<String> reworded,
      Findings findings) {
    static Noted starting(Findings findings) {
      return new Noted(new HashMap<>(), new HashSet<>(), new TreeSet<>(), findings);
    }

    void addPart(String file, String part) {
      parts.computeIfAbsent(file, path -> new ArrayList<>()).add(part);
    }
  }

  void write(Noted noted, Findings findings) throws IOException {
    JsonObject json =
        new JsonObject()
            .put(PARTS, JsonObject.of(noted.parts))
            .put(HEADERS, noted.headers)
            .put(REWORDED, noted.reworded)
            .put(FINDINGS, findings.toJson());
    folder.resolve(UUID.randomUUID() + ".json").put(json.toBytes());
  }

  /** Reads the notes, and adds their findings to those that the plan had. */
  Noted gather(Findings planned) throws IOException {
    Noted all = Noted.starting(planned);
    Findings findings = planned;
    for (Storage.Entry note : folder.list()) {
      if (!note.isTemporary()) {
        JsonObject json = JsonObject.parse(folder.resolve(note.name()).readAll());
        JsonObject byFile = json.object(PARTS);
        for (String file : byFile.members().keySet()) {
          byFile.list(file, String.class).forEach(part -> all.addPart(file, part));
        }
        for (Object names : json.list(HEADERS, Object.class)) {
          all.headers.add(((List<?>) names).stream().map(String::valueOf).toList());
        }
        all.reworded.addAll(json.list(REWORDED, String.class));
        findings = findings.plus(Findings.of(json.object(FINDINGS)));
      }
    }
    return new Noted(all.parts, all.headers, all.reworded, findings);
  }
}
