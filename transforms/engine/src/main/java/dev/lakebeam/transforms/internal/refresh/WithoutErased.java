package dev.lakebeam.transforms.internal.refresh;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.delta.internal.managed.ManagedTable;
import dev.lakebeam.sdk.internal.Problems;
import dev.lakebeam.sdk.internal.batch.Batch;
import dev.lakebeam.sdk.internal.json.WrappedSource;
import dev.lakebeam.sdk.internal.source.Counts;
import dev.lakebeam.sdk.internal.source.Rejects;
import dev.lakebeam.sdk.internal.source.RowSink;
import dev.lakebeam.sdk.internal.source.Scan;
import dev.lakebeam.sdk.internal.source.Slice;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.transforms.internal.target.Feed;
import dev.lakebeam.transforms.internal.target.KeptOut;
import dev.lakebeam.transforms.internal.target.Quarantine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A flow's result without the rows, and the rejected records, that its table's erasures cover.
 *
 * @param payload the column in which a multiplexed flow has its tables' other fields
 */
record WithoutErased(Source rows, List<Erasure> orders, @Nullable String payload)
    implements WrappedSource {
  /** Among a flow's counts, the dropped rows that were dropped for this reason. */
  static final String ERASED = "erased";

  static Source of(Source rows, List<Erasure> orders, @Nullable String payload) {
    List<Erasure> ofRows = orders.stream().filter(order -> !order.isOfChangeRecords()).toList();
    return ofRows.isEmpty() ? rows : new WithoutErased(rows, ofRows, payload);
  }

  /**
   * What keeps erased values out of Debezium's mirrors, and out of the quarantine of a flow with
   * these orders.
   */
  record InMirrors(List<Erasure> orders) implements KeptOut {
    @Override
    public Source rows(ManagedTable mirror, Source events) throws IOException {
      return of(events, Erasure.in(mirror.sections(), mirror.stateFolder()), null);
    }

    @Override
    public RowSink rejects(RowSink sink) {
      List<Erasure> own = orders.stream().filter(Erasure::isOfChangeRecords).toList();
      return own.isEmpty() ? sink : withoutRejects(own, sink);
    }
  }

  /** Refuses to build a table anew from a result in which its erased rows cannot be told. */
  static void check(OpenedTable opened, List<Feed> feeds) {
    TablePlan plan = opened.plan();
    if ((plan.rebuild() || plan.isMaterializedView()) && !opened.destination().allowDataLoss()) {
      for (Erasure order : opened.erasures()) {
        if (order.isFirst()
            && order.route() == null
            && feeds.stream()
                .noneMatch(feed -> order.columns().stream().anyMatch(feed.rows().schema()::has))) {
          throw Problems.wouldLoseData(
              "rows were erased from it by %s, which its query no longer gives, so they would come back. Select that column, under that name."
                  .formatted(String.join(", ", order.columns())));
        }
      }
    }
  }

  @Override
  public boolean hasNotes() {
    return true;
  }

  @Override
  public List<Slice> slices(Scan scan) throws IOException {
    List<Integer> read = new ArrayList<>(scan.columns());
    boolean searched =
        payload != null
            && schema().has(payload)
            && orders.stream().anyMatch(order -> order.route() != null);
    IntStream.concat(
            orders.stream().flatMapToInt(order -> order.columnsIn(schema())),
            searched ? IntStream.of(schema().indexOf(requireNonNull(payload))) : IntStream.empty())
        .distinct()
        .filter(i -> !scan.columns().contains(i))
        .forEach(read::add);
    int payloadAt = searched ? read.indexOf(schema().indexOf(requireNonNull(payload))) : -1;
    return rows.slices(new Scan(read, scan.hint())).stream()
        .<Slice>map(slice -> new Sifted(slice, orders, scan.columns().size(), payloadAt))
        .toList();
  }

  private record Sifted(Slice input, List<Erasure> orders, int width, int payload)
      implements Slice {
    @Override
    public long bytes() {
      return input.bytes();
    }

    @Override
    public void read(RowSink sink) throws IOException {
      input.read(
          withoutRejects(orders, sink)
              .withRows(
                  batch -> {
                    int[] kept =
                        kept(
                            payload < 0
                                ? batch
                                : batch.plus(RecordTexts.PAYLOAD, batch.column(payload)),
                            orders,
                            sink);
                    Batch wanted = batch.select(IntStream.range(0, width).toArray());
                    if (kept.length > 0) {
                      sink.accept(kept.length == batch.size() ? wanted : wanted.take(kept));
                    }
                  }));
    }
  }

  private static RowSink withoutRejects(List<Erasure> orders, RowSink sink) {
    List<Erasure> early = orders.stream().map(Erasure::beforeTable).toList();
    return new RowSink() {
      @Override
      public void accept(Batch batch) throws IOException {
        sink.accept(batch);
      }

      @Override
      public void reject(Rejects rejects) throws IOException {
        int[] kept = kept(rejects.rows().plus(Quarantine.RAW, rejects.raw()), early, sink);
        if (kept.length > 0) {
          sink.reject(
              new Rejects(
                  rejects.rows().take(kept),
                  rejects.violations().take(kept, kept.length),
                  rejects.raw().take(kept, kept.length)));
        }
      }

      @Override
      public void count(String name, long amount) {
        sink.count(name, amount);
      }
    };
  }

  private static int[] kept(Batch rows, List<Erasure> orders, RowSink counts) {
    List<boolean[]> found = orders.stream().map(order -> order.matches(rows)).toList();
    int[] kept =
        IntStream.range(0, rows.size())
            .filter(row -> found.stream().noneMatch(each -> each[row]))
            .toArray();
    if (kept.length < rows.size()) {
      counts.count(Counts.DROPPED, rows.size() - kept.length);
      counts.count(ERASED, rows.size() - kept.length);
    }
    return kept;
  }
}
