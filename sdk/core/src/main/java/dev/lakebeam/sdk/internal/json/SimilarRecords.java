package dev.lakebeam.sdk.internal.json;

import dev.lakebeam.sdk.internal.batch.BytesVector;
import dev.lakebeam.sdk.internal.batch.VectorBuilder;
import java.util.function.UnaryOperator;

/**
 * Appends runs of JSON records that have known {@link Layouts}, a column at a time. A run ends
 * before any record that has an array or needs a second look, and that one is read alone.
 */
final class SimilarRecords {
  /** The text of a run should stay in the processor's cache until its last column is read. */
  private static final int LONGEST_RUN = 256;

  private static final int LONGEST_PAUSE = 256;

  private final VectorBuilder rows;
  private final FieldValues root;
  private final Layouts layouts;

  /** Where each line of the run ends. */
  private final int[] ends;

  // What follows a misfit was matched in vain, so runs are short where misfits are many, and tries
  // are rare where none succeeds.
  private int runLength;
  private int pause;
  private int pauseLeft;

  SimilarRecords(StructReader reader, VectorBuilder rows, int capacity, boolean leavesOthersOut) {
    this.rows = rows;
    runLength = Math.max(1, Math.min(LONGEST_RUN, capacity));
    ends = new int[runLength];
    root = new FieldValues(reader, rows, runLength);
    layouts = new Layouts(root, leavesOthersOut);
  }

  /** See {@link RecordDecoder#appendLines}. */
  int appendLines(byte[] data, int from, int to, int mostLines) {
    if (pauses()) {
      return from;
    }
    int most = Math.min(mostLines, runLength);
    int matched = matchLines(data, from, to, most);
    if (matched == 0
        && layouts.learn(
            data, from, Words.indexOf('\n', data, from, to), UnaryOperator.identity())) {
      matched = matchLines(data, from, to, most);
    }
    int taken = append(matched);
    return taken == 0 ? from : ends[taken - 1];
  }

  private int matchLines(byte[] data, int from, int to, int most) {
    root.clear(data, most);
    int at = from;
    for (int row = 0; row < most; row++) {
      at = layouts.match(data, at, to, row);
      at += at >= 0 && at < to && data[at] == '\r' ? 1 : 0;
      if (at < 0 || at == to || data[at] != '\n') {
        return row;
      }
      ends[row] = ++at;
    }
    return most;
  }

  /** See {@link RecordDecoder#appendTexts}. */
  int appendTexts(BytesVector texts, int from, UnaryOperator<String> columnOf) {
    int row = from;
    while (row < texts.size() && !texts.isNull(row) && !pauses()) {
      int most = Math.min(texts.size() - row, runLength);
      int matched = matchTexts(texts, row, most);
      if (matched == 0
          && layouts.learn(texts.data(), texts.starts()[row], texts.ends()[row], columnOf)) {
        matched = matchTexts(texts, row, most);
      }
      int taken = append(matched);
      row += taken;
      if (taken == 0 || taken < matched) {
        break;
      }
    }
    return row;
  }

  private int matchTexts(BytesVector texts, int from, int most) {
    byte[] data = texts.data();
    int[] starts = texts.starts();
    int[] textEnds = texts.ends();
    root.clear(data, most);
    for (int row = 0; row < most; row++) {
      int to = textEnds[from + row];
      int end = layouts.match(data, starts[from + row], to, row);
      if (end < 0 || JsonScanner.skipSpace(data, end, to) < to) {
        return row;
      }
    }
    return most;
  }

  private boolean pauses() {
    if (pauseLeft == 0) {
      return false;
    }
    pauseLeft--;
    return true;
  }

  /** Appends the matched records up to the first misfit, and returns how many. */
  private int append(int matched) {
    int before = rows.size();
    int taken = matched == 0 ? 0 : root.read(matched);
    if (taken < matched) {
      rows.truncate(before + taken);
    }
    runLength = Math.min(ends.length, Math.max(taken + runLength / 2 + 1, 2 * taken));
    pause = taken > 1 ? 0 : Math.min(LONGEST_PAUSE, 2 * pause + 1);
    pauseLeft = pause / 4;
    return taken;
  }
}
