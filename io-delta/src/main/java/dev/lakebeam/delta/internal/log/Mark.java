package dev.lakebeam.delta.internal.log;

/** A {@code txn} action: a number that moves with a commit, and outlasts checkpoints. */
public record Mark(String name, long value, long updatedMillis) implements Action {}
