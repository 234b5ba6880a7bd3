package dev.lakebeam.transforms.internal.cdc;

import dev.lakebeam.delta.internal.data.TableFiles;
import dev.lakebeam.delta.internal.log.AddFile;
import dev.lakebeam.delta.internal.parquet.ParquetFile;
import dev.lakebeam.delta.internal.parquet.PositionedSink;
import dev.lakebeam.delta.internal.parquet.Selection;
import dev.lakebeam.delta.internal.storage.Location;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.cdc.ChangeRules;
import dev.lakebeam.sdk.internal.cdc.Ints;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.target.Fitting;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Where the rows and state entries of some keys are, found by reading key columns alone. */
final class StoredKeys {
  private final Store store;
  private final ChangeRules rules;
  private final StructType keySchema;
  private final KeyProbe probe;
  private final List<Map.Entry<TableFile, Matches>> inTable = new ArrayList<>();
  private final Map<String, Matches> inState = new LinkedHashMap<>();
  private final int[] rowsOfKey;

  /** Rows of the table, and for each the file and position that it has. */
  record Rows(Keyed keyed, List<AddFile> files, Ints fileOfRow, Ints positions) {}

  /** The files to search. */
  record Store(
      ChangeRules rules,
      TableFiles table,
      List<TableFile> files,
      Location stateFolder,
      List<StateFile> state) {}

  StoredKeys(Store store, KeyProbe probe) throws IOException {
    this.store = store;
    this.rules = store.rules;
    keySchema = rules.columns().select(rules.keyArray());
    this.probe = probe;
    rowsOfKey = new int[probe.size()];
    for (TableFile file : store.files) {
      Selection selection = probe.selection(keySchema, file.keys());
      if (selection != null) {
        Matches matches = new Matches();
        store.table.read(file.add(), selection, probe.collecting(matches));
        matches.countInto(rowsOfKey);
        inTable.add(Map.entry(file, matches));
      }
    }
    findEntries();
  }

  private void findEntries() throws IOException {
    List<StateFile> newestFirst = new ArrayList<>(store.state);
    newestFirst.sort(Comparator.comparingLong(StateFile::generation).reversed());
    BitSet settled = new BitSet();
    StructType stateKeys = Entries.keySchema(rules);
    for (StateFile file : newestFirst) {
      Selection selection = probe.selection(stateKeys, file.keys());
      if (selection != null) {
        Matches all = new Matches();
        readState(file.name(), selection, probe.collecting(all));
        Matches newest = all.where(key -> !settled.get(key));
        for (int match = 0; match < newest.size(); match++) {
          settled.set(newest.key(match));
        }
        newest.countInto(rowsOfKey);
        inState.put(file.name(), newest);
      }
    }
  }

  /** How many rows and entries a key has. */
  int countOf(int key) {
    return rowsOfKey[key];
  }

  /**
   * The rows of the keys from one number up to another, which are numbered anew from 0.
   *
   * @param wanted the columns to read. The others are NULL, but for the keys.
   */
  Rows rows(int from, int to, StructType wanted) throws IOException {
    List<Batch> batches = new ArrayList<>();
    List<AddFile> files = new ArrayList<>();
    Ints keys = new Ints();
    Ints fileOfRow = new Ints();
    Ints positions = new Ints();
    for (Map.Entry<TableFile, Matches> found : inTable) {
      TableFile file = found.getKey();
      Matches matches = found.getValue().between(from, to);
      if (matches.size() > 0) {
        Selection selection = Selection.of(wanted).withPositions(matches.positions());
        store.table.read(file.add(), selection, (batch, unused) -> batches.add(compact(batch)));
        for (int match = 0; match < matches.size(); match++) {
          keys.add(matches.key(match) - from);
          fileOfRow.add(files.size());
          positions.add(matches.position(match));
        }
        files.add(file.add());
      }
    }
    Batch rows = Batch.concat(wanted, batches);
    int[] keyOfRow = keys.toArray();
    Batch keyColumns = probe.keys().slice(from, to).take(keyOfRow);
    for (int key = 0; key < keyColumns.schema().size(); key++) {
      rows = rows.plus(keySchema.field(key).name(), keyColumns.column(key));
    }
    return new Rows(
        new Keyed(Fitting.fit(rows, rules.rowSchema()), keys), files, fileOfRow, positions);
  }

  /** As {@link #rows}, for the entries. */
  Keyed entries(int from, int to) throws IOException {
    StructType schema = Entries.schema(rules);
    List<Batch> batches = new ArrayList<>();
    Ints keys = new Ints();
    for (Map.Entry<String, Matches> file : inState.entrySet()) {
      Matches matches = file.getValue().between(from, to);
      if (matches.size() > 0) {
        Selection selection = Selection.of(schema).withPositions(matches.positions());
        readState(file.getKey(), selection, (batch, unused) -> batches.add(compact(batch)));
        for (int match = 0; match < matches.size(); match++) {
          keys.add(matches.key(match) - from);
        }
      }
    }
    return new Keyed(Batch.concat(schema, batches), keys);
  }

  private void readState(String name, Selection selection, PositionedSink sink) throws IOException {
    try (ParquetFile file = ParquetFile.open(store.stateFolder.resolve(name))) {
      file.read(selection, sink);
    }
  }

  /** A few rows can be views of whole pages, which a copy lets go. */
  private static Batch compact(Batch batch) {
    return Batch.concat(batch.schema(), List.of(batch));
  }
}
