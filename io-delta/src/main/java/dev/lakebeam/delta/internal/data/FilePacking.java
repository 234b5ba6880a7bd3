package dev.lakebeam.delta.internal.data;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/** Shares files out among tasks, so that several workers stay evenly busy. */
public final class FilePacking {
  private static final long SMALLEST_TASK = 8 << 20;
  private static final long LARGEST_TASK = 128 << 20;
  private static final int WANTED_TASKS = 8;

  /** Opening a file costs about as much as reading this many bytes. */
  private static final long OPENING_COST = 128 << 10;

  private FilePacking() {}

  /** Neighbours stay together and in order. */
  public static <T> List<List<T>> pack(List<T> files, ToLongFunction<T> size) {
    return pack(files, size, taskSize(files, size));
  }

  static <T> long taskSize(List<T> files, ToLongFunction<T> size) {
    long total = files.stream().mapToLong(size).sum() + OPENING_COST * files.size();
    return Math.max(SMALLEST_TASK, Math.min(LARGEST_TASK, total / WANTED_TASKS));
  }

  static <T> List<List<T>> pack(List<T> files, ToLongFunction<T> size, long taskSize) {
    List<List<T>> tasks = new ArrayList<>();
    long filled = 0;
    for (T file : files) {
      long cost = size.applyAsLong(file) + OPENING_COST;
      if (tasks.isEmpty() || filled + cost / 2 > taskSize) {
        tasks.add(new ArrayList<>());
        filled = 0;
      }
      tasks.get(tasks.size() - 1).add(file);
      filled += cost;
    }
    return tasks;
  }
}
