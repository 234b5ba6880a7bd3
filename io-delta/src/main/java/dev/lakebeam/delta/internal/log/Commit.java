package dev.lakebeam.delta.internal.log;

import dev.lakebeam.sdk.internal.json.JsonObject;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One version's changes.
 *
 * @param timestamp in milliseconds: its in-commit timestamp, else the time of its file
 */
public record Commit(long version, long timestamp, List<Action> actions) implements Serializable {
  public <T extends Action> List<T> all(Class<T> kind) {
    return actions.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  public List<AddFile> adds() {
    return all(AddFile.class);
  }

  public List<RemoveFile> removes() {
    return all(RemoveFile.class);
  }

  public List<ChangeFile> changeFiles() {
    return all(ChangeFile.class);
  }

  /** The metadata that the commit set, if it did. */
  public @Nullable Metadata metadata() {
    List<Metadata> found = all(Metadata.class);
    return found.isEmpty() ? null : found.get(0);
  }

  public CommitInfo info() {
    List<CommitInfo> found = all(CommitInfo.class);
    return found.isEmpty() ? new CommitInfo(new JsonObject()) : found.get(0);
  }

  /** Whether it gives a value to the mark. */
  public boolean sets(String mark) {
    return all(Mark.class).stream().anyMatch(set -> set.name().equals(mark) && set.value() > 0);
  }

  public boolean addsRows() {
    return adds().stream().anyMatch(AddFile::dataChange);
  }

  /** Whether it deleted or updated rows. Compaction does not. */
  public boolean removesRows() {
    return removes().stream().anyMatch(RemoveFile::dataChange);
  }

  /** Whether a file that it removed may hold a value that the table does not. */
  public boolean dropsValues() {
    boolean converts = metadata() != null;
    return removes().stream()
        .anyMatch(file -> file.dataChange() || file.deletionVector() != null || converts);
  }

  /** For messages, such as "DELETE at version 7". */
  public String describe() {
    String operation = info().operation();
    return (operation.isEmpty() ? "a commit" : operation) + " at version " + version;
  }
}
