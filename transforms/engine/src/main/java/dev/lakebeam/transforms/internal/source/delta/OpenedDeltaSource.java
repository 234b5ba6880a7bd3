package dev.lakebeam.transforms.internal.source.delta;

import static java.util.Objects.requireNonNullElse;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.storage.Location;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.source.SourceContext;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one refresh reads of a table. */
record OpenedDeltaSource(
    @Nullable Source source,
    boolean hasNews,
    Section save,
    List<String> losses,
    List<String> lostHistory,
    List<String> notices,
    long backlog,
    Set<ZoneId> retypedIn,
    @Nullable Location erasedFrom)
    implements OpenedSource {
  static OpenedDeltaSource of(@Nullable Source source, boolean hasNews, Section save) {
    return new OpenedDeltaSource(
        source, hasNews, save, List.of(), List.of(), List.of(), 0, Set.of(), null);
  }

  /** A table that does not exist yet. */
  static OpenedDeltaSource waiting(SourceContext context) {
    Section none = new TablePosition("", -1, -1, false, false, null).toProgress();
    return of(null, false, requireNonNullElse(context.stored(), none));
  }

  OpenedDeltaSource losing(List<String> rows, List<String> history) {
    return new OpenedDeltaSource(
        source, hasNews, save, rows, history, notices, backlog, retypedIn, erasedFrom);
  }

  @Override
  public boolean retyped() {
    return !retypedIn.isEmpty();
  }

  /** With the zones of the table's conversions since it was last read. One is news by itself. */
  OpenedDeltaSource retyped(Set<ZoneId> zones) {
    return new OpenedDeltaSource(
        source,
        hasNews || !zones.isEmpty(),
        save,
        losses,
        lostHistory,
        notices,
        backlog,
        zones,
        erasedFrom);
  }
}
