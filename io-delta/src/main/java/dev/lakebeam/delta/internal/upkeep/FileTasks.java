package dev.lakebeam.delta.internal.upkeep;

import dev.lakebeam.delta.internal.log.AddFile;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Shares whole files out among tasks. */
final class FileTasks {
  private static final long SMALLEST_TASK = 8 << 20;
  private static final long LARGEST_TASK = 128 << 20;
  private static final int WANTED_TASKS = 8;

  /** Opening a file costs about as much as reading this many bytes. */
  private static final long OPENING_COST = 128 << 10;

  private FileTasks() {}

  /** Neighbours stay together and in order. */
  static <T> List<List<T>> pack(List<T> items, Function<T, AddFile> file) {
    long total = items.stream().mapToLong(item -> file.apply(item).size() + OPENING_COST).sum();
    long target = Math.max(SMALLEST_TASK, Math.min(LARGEST_TASK, total / WANTED_TASKS));
    List<List<T>> tasks = new ArrayList<>();
    long filled = target;
    for (T item : items) {
      if (filled >= target) {
        tasks.add(new ArrayList<>());
        filled = 0;
      }
      tasks.get(tasks.size() - 1).add(item);
      filled += file.apply(item).size() + OPENING_COST;
    }
    return tasks;
  }
}
