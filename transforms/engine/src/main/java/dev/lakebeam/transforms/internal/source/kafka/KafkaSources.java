package dev.lakebeam.transforms.internal.source.kafka;

import dev.lakebeam.delta.internal.managed.Section;
import dev.lakebeam.sdk.DataException;
import dev.lakebeam.sdk.internal.source.Source;
import dev.lakebeam.sdk.internal.sql.ast.Relation;
import dev.lakebeam.sdk.internal.types.StructType;
import dev.lakebeam.transforms.internal.source.OpenedSource;
import dev.lakebeam.transforms.internal.source.SourceContext;
import dev.lakebeam.transforms.internal.source.SourceSpec;
import dev.lakebeam.transforms.internal.source.kafka.Brokers.Extent;
import dev.lakebeam.transforms.internal.source.kafka.StoredOffsets.Span;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** {@code read_kafka}: plans ranges of offsets from those stored with the table. */
public final class KafkaSources {
  private KafkaSources() {}

  public static SourceSpec spec(Relation.TableFunction call, ZoneId zone) {
    return new Spec(KafkaOptions.of(call, zone), call.stream());
  }

  /** A stream's progress as it was when the stream started. */
  public static Section unread(Section progress) {
    Map<TopicPartition, Span> spans = StoredOffsets.parse(progress);
    spans.replaceAll((partition, read) -> new Span(read.topicId(), read.first(), read.first(), -1));
    return StoredOffsets.format(spans);
  }

  private record Spec(KafkaOptions options, boolean stream) implements SourceSpec {
    /** Brokers and subscriptions may change; a different cluster shows in its topics' ids. */
    @Override
    public String identity() {
      return "Kafka";
    }

    @Override
    public OpenedSource open(SourceContext context) {
      return new Planner(options, stream, context).plan();
    }

    @Override
    public boolean joinsProgress() {
      return true;
    }

    @Override
    public Set<String> parts() {
      return Set.copyOf(options.topics());
    }
  }

  private record Opened(
      Source source,
      boolean hasNews,
      Section save,
      List<String> losses,
      List<String> lostHistory,
      List<String> notices,
      long backlog,
      KafkaSource records)
      implements OpenedSource {
    @Override
    public Set<String> uncompacted() {
      Set<String> topics = new HashSet<>();
      records.ranges().forEach(range -> topics.add(range.partition().topic()));
      return Set.copyOf(new Brokers(records.cluster()).whoseCompactionIs(false, topics));
    }
  }

  private static final class Planner {
    private final KafkaOptions options;
    private final boolean stream;
    private final boolean fromStart;
    private final Brokers brokers;
    private final long nowMillis;

    /** Whether the stream has started before. */
    private final boolean resumes;

    private final @Nullable Section stored;

    /** What was read before, less the partitions that have been added. */
    private final Map<TopicPartition, Span> absent = new HashMap<>();

    private final Map<TopicPartition, Span> spans = new HashMap<>();
    private final List<OffsetRange> ranges = new ArrayList<>();
    private final List<String> lost = new ArrayList<>();
    private final Map<TopicPartition, Integer> epochs = new HashMap<>();
    private final Set<String> topicsRead = new HashSet<>();

    Planner(KafkaOptions options, boolean stream, SourceContext context) {
      this.options = options;
      this.stream = stream;
      fromStart = context.fromStart();
      stored = context.stored();
      brokers = new Brokers(options.cluster());
      nowMillis = context.nowMicros() / 1000;
      List<Section> read =
          Stream.concat(Stream.ofNullable(stored), context.alsoRead().stream()).toList();
      resumes = stream && !read.isEmpty();
      for (Section progress : resumes ? read : List.<Section>of()) {
        StoredOffsets.parse(progress)
            .forEach(
                (partition, span) ->
                    absent.merge(partition, span, (a, b) -> a.next() < b.next() ? b : a));
      }
    }

    OpenedSource plan() {
      Map<TopicPartition, Extent> extents = brokers.extents(options::reads);
      extents.keySet().removeIf(at -> !options.reads(at.topic(), at.partition()));
      Long millis = options.start().millis();
      if (!resumes && millis != null && millis > nowMillis) {
        throw new DataException(
            "startingTimestamp is " + Instant.ofEpochMilli(millis) + ", which is in the future.");
      }
      Position start =
          resumes ? Position.EARLIEST : options.start().located(brokers, extents.keySet());
      Position end = options.end().located(brokers, extents.keySet());
      extents.forEach(
          (at, extent) -> add(at, extent, start.startIn(at, extent), end.endIn(at, extent)));
      return finish(unseen(extents.keySet()));
    }

    private void add(TopicPartition partition, Extent extent, long start, long end) {
      Span read = absent.remove(partition);
      long first = start;
      long from = first;
      int epoch = extent.epoch();
      if (read == null && first > extent.latest()) {
        throw new DataException(
            "startingOffsets names "
                + OffsetRange.label(partition)
                + first
                + ", but the partition ends at "
                + extent.latest());
      } else if (read != null && !read.isOf(extent.topicId())) {
        lost.add(
            (fromStart
                    ? OffsetRange.describe(partition, read.first(), read.next())
                    : OffsetRange.label(partition) + read.next() + " onwards")
                + ", as the topic was recreated");
      } else if (read != null) {
        long next = Math.min(extent.latest(), uncut(partition, read, extent));
        if (next < read.next()) {
          lost.add(
              OffsetRange.describe(partition, next, read.next())
                  + ", as the partition was cut short");
        } else {
          epoch = read.epoch();
        }
        first = Math.min(read.first(), next);
        from = fromStart ? first : next;
        topicsRead.add(partition.topic());
      }
      if (from < extent.earliest()) {
        lost.add(OffsetRange.describe(partition, from, extent.earliest()) + ", which expired");
        from = extent.earliest();
      }
      epochs.put(partition, extent.epoch());
      spans.put(partition, new Span(extent.topicId(), fromStart ? from : first, from, epoch));
      ranges.add(new OffsetRange(partition, ranges.size(), from, Math.max(from, end)));
    }

    /** Only a new leader cuts a log, and the log may since have grown past the cut. */
    private long uncut(TopicPartition partition, Span read, Extent extent) {
      return read.epoch() < 0 || extent.epoch() <= read.epoch()
          ? read.next()
          : brokers.cutBefore(partition, read.next(), read.epoch());
    }

    /** Notices of the topics that should be there and are not. */
    private List<String> unseen(Set<TopicPartition> found) {
      Set<String> topics = new TreeSet<>(options.topics());
      absent.keySet().stream()
          .map(TopicPartition::topic)
          .filter(options::reads)
          .forEach(topics::add);
      found.forEach(partition -> topics.remove(partition.topic()));
      List<String> notices = new ArrayList<>();
      for (String topic : brokers.forbidden(topics)) {
        String message =
            "Kafka does not let this client read the topic "
                + topic
                + ". Grant it Describe and Read.";
        // A deleted topic looks the same once its ACLs are gone too.
        if (options.failOnDataLoss() || options.pattern() == null) {
          throw new DataException(message);
        }
        notices.add(message);
      }
      topics.retainAll(options.topics());
      topics.forEach(topic -> notices.add("The Kafka topic " + topic + " does not exist."));
      return notices;
    }

    private OpenedSource finish(List<String> notices) {
      absent.forEach(
          (partition, read) -> {
            if (!fromStart) {
              spans.put(partition, read);
            } else if (options.reads(partition.topic(), partition.partition())
                && read.next() > read.first()) {
              lost.add(
                  OffsetRange.describe(partition, read.first(), read.next())
                      + ", as the topic is gone");
            }
          });

      if (!lost.isEmpty() && !(fromStart && resumes)) {
        String message =
            "Kafka no longer has "
                + String.join("; ", lost.subList(0, Math.min(5, lost.size())))
                + ".";
        if (options.failOnDataLoss()) {
          throw new DataException(
              message + " To go on without those records, set failOnDataLoss => false.");
        }
        notices.add(message);
      }
      long available = ranges.stream().mapToLong(OffsetRange::size).sum();
      List<OffsetRange> taken = limited(available);
      Map<TopicPartition, Long> ends = new HashMap<>();
      taken.forEach(range -> ends.put(range.partition(), range.to()));
      if (!taken.isEmpty()) {
        spans.replaceAll(
            (at, span) ->
                new Span(
                    span.topicId(),
                    span.first(),
                    ends.getOrDefault(at, span.next()),
                    epochs.getOrDefault(at, span.epoch())));
      }
      Section progress = StoredOffsets.format(spans);
      KafkaSource records = new KafkaSource(options.cluster(), taken);
      StructType columns = options.valueSchema();
      return new Opened(
          columns == null
              ? records
              : new DeclaredValues(records, columns, options.registry(), options.zone()),
          stream ? !taken.isEmpty() || !lost.isEmpty() : !progress.equals(stored),
          progress,
          lost,
          lostHistory(),
          notices,
          available - taken.stream().mapToLong(OffsetRange::size).sum(),
          records);
    }

    private List<String> lostHistory() {
      if (!fromStart || topicsRead.isEmpty()) {
        return List.of();
      }
      return brokers.whoseCompactionIs(true, topicsRead).stream()
          .map(topic -> "the topic " + topic + " is compacted, and may have lost earlier values")
          .toList();
    }

    /**
     * The ranges that have offsets, each cut to its share of the limit. A rebuild takes them all.
     */
    private List<OffsetRange> limited(long available) {
      double share =
          fromStart ? 1 : Math.min(1, (double) options.maxOffsetsPerTrigger() / available);
      return ranges.stream()
          .filter(range -> range.size() > 0)
          .map(
              range ->
                  range.between(
                      range.from(), range.from() + Math.max(1, (long) (range.size() * share))))
          .toList();
    }
  }
}
