package dev.lakebeam.delta.internal.log;

import dev.lakebeam.sdk.internal.json.JsonObject;
import java.util.Map;

/** What a commit says of itself. Any member may be missing, and checkpoints drop it all. */
public record CommitInfo(JsonObject json) implements Action {
  static final String ENGINE = "Lakebeam";
  static final String RESTORE = "RESTORE";
  static final String IN_COMMIT_TIMESTAMP = "inCommitTimestamp";

  public String operation() {
    return json.get("operation") instanceof String operation ? operation : "";
  }

  public String engine() {
    return json.get("engineInfo") instanceof String engine ? engine : "";
  }

  /** Whether Lakebeam wrote it. */
  public boolean isOwn() {
    return engine().startsWith(ENGINE);
  }

  /** Other writers' change files have been seen to disagree with their data files. */
  public boolean hasTrustedFeed() {
    return isOwn() || engine().startsWith("Apache-Spark") || engine().startsWith("Databricks");
  }

  public boolean isRestore() {
    return operation().startsWith(RESTORE);
  }

  public Map<String, String> parameters() {
    return json.object("operationParameters").asStrings();
  }

  public Map<String, String> metrics() {
    return json.object("operationMetrics").asStrings();
  }
}
