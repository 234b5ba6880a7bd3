package dev.lakebeam.delta.internal.data;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The memory and open files that the writers of one task share, however many tables and partitions
 * they feed. When it runs out, the partitions that hold most are written out. For one thread.
 */
public final class WriteBudget {
  private static final int OPEN_FILES = 12;

  private final long limit;
  private final Set<PartitionWriter> holders = new LinkedHashSet<>();
  private long used;
  private int openFiles;

  /** A tenth of the heap, which leaves room for several tasks and their other work. */
  public WriteBudget() {
    this(Math.min(256 << 20, Runtime.getRuntime().maxMemory() / 10));
  }

  public WriteBudget(long bytes) {
    limit = bytes;
  }

  boolean hasRoomForFile() {
    return openFiles == 0 || (openFiles < OPEN_FILES && used < limit / 2);
  }

  void countFiles(int opened) {
    openFiles += opened;
  }

  /** Notes that a partition's memory went from one amount to another. */
  void account(PartitionWriter holder, long before, long now) {
    used += now - before;
    if (now == 0) {
      holders.remove(holder);
    } else if (before == 0) {
      holders.add(holder);
    }
  }

  void enforce() throws IOException {
    if (used <= limit) {
      return;
    }
    List<PartitionWriter> largestFirst = new ArrayList<>(holders);
    largestFirst.sort(Comparator.comparingLong(PartitionWriter::memory).reversed());
    // Making more room than is needed keeps this sort rare.
    for (int i = 0; i < largestFirst.size() && used > limit - limit / 4; i++) {
      largestFirst.get(i).release(largestFirst.size() == 1);
    }
  }
}
