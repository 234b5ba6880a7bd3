package dev.lakebeam.delta.internal.managed;

/** How much opening may do about a batch that was decided and not finished. */
enum Opening {
  /** Finishes it, and fails if state is lost. */
  CONTINUE,
  /** Finishes it if it can, and gives up on whatever is lost. */
  REBUILD,
  /** Leaves it. */
  INSPECT
}
