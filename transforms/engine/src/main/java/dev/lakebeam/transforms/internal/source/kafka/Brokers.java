package dev.lakebeam.transforms.internal.source.kafka;

import static java.util.Objects.requireNonNull;

import dev.lakebeam.sdk.DataException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** What a cluster says of its topics. */
record Brokers(Cluster cluster) {
  /**
   * What a partition holds.
   *
   * @param latest the offset before which no transaction is open
   * @param epoch counts its changes of leader; -1 if the broker does not say
   */
  record Extent(String topicId, long earliest, long latest, int epoch) {}

  /** The partitions of the chosen topics, in order, as they are now. */
  SortedMap<TopicPartition, Extent> extents(Predicate<String> topics) {
    return cluster.withAdmin(
        admin -> {
          List<String> names = await(admin.listTopics().names()).stream().filter(topics).toList();
          Map<TopicPartition, String> ids = new HashMap<>();
          for (TopicDescription topic :
              await(admin.describeTopics(names).allTopicNames()).values()) {
            topic
                .partitions()
                .forEach(
                    info ->
                        ids.put(
                            new TopicPartition(topic.name(), info.partition()),
                            topic.topicId().toString()));
          }
          Map<TopicPartition, ListOffsetsResultInfo> earliest =
              offsets(admin, ids.keySet(), OffsetSpec.earliest());
          SortedMap<TopicPartition, Extent> extents =
              new TreeMap<>(
                  Comparator.comparing(TopicPartition::topic)
                      .thenComparing(TopicPartition::partition));
          offsets(admin, ids.keySet(), OffsetSpec.latest())
              .forEach(
                  (partition, latest) ->
                      extents.put(
                          partition,
                          new Extent(
                              requireNonNull(ids.get(partition)),
                              requireNonNull(earliest.get(partition)).offset(),
                              latest.offset(),
                              latest.leaderEpoch().orElse(-1))));
          return extents;
        });
  }

  /** The offset of the first record at or after a time, in the partitions that have one. */
  Map<TopicPartition, Long> offsetsAt(Set<TopicPartition> partitions, long millis) {
    Map<TopicPartition, Long> found = new HashMap<>();
    cluster
        .withAdmin(admin -> offsets(admin, partitions, OffsetSpec.forTimestamp(millis)))
        .forEach((partition, info) -> found.put(partition, info.offset()));
    found.values().removeIf(offset -> offset < 0);
    return found;
  }

  /** Those of some unlisted topics that this client may not see, and that so may well exist. */
  List<String> forbidden(Set<String> topics) {
    List<String> forbidden = new ArrayList<>();
    if (topics.isEmpty()) {
      return forbidden;
    }
    return cluster.withAdmin(
        admin -> {
          new TreeMap<>(admin.describeTopics(topics).topicNameValues())
              .forEach(
                  (topic, answer) -> {
                    try {
                      await(answer);
                    } catch (KafkaException refusal) {
                      if (refusal.getCause() instanceof TopicAuthorizationException) {
                        forbidden.add(topic);
                      } else if (!(refusal.getCause()
                          instanceof UnknownTopicOrPartitionException)) {
                        throw refusal;
                      }
                    }
                  });
          return forbidden;
        });
  }

  /**
   * Where a partition's log was cut, if an offset that was reached under an earlier leader lies
   * past that. Else the offset itself.
   */
  long cutBefore(TopicPartition partition, long offset, int epoch) {
    try (Consumer<byte[], byte[]> consumer = cluster.newConsumer()) {
      consumer.assign(List.of(partition));
      // A position is checked only if the consumer already knows the leader.
      consumer.endOffsets(List.of(partition));
      consumer.seek(partition, new OffsetAndMetadata(offset, Optional.of(epoch), ""));
      return consumer.position(partition);
    } catch (LogTruncationException cut) {
      OffsetAndMetadata end = cut.divergentOffsets().get(partition);
      return end == null ? 0 : end.offset();
    } catch (KafkaException failure) {
      throw cluster.problem(failure);
    }
  }

  /**
   * Those of the topics that are compacted, or that are not, as far as the cluster lets this client
   * know.
   */
  List<String> whoseCompactionIs(boolean on, Set<String> topics) {
    List<ConfigResource> asked =
        topics.stream().map(name -> new ConfigResource(ConfigResource.Type.TOPIC, name)).toList();
    try {
      return cluster
          .withAdmin(admin -> await(admin.describeConfigs(asked).all()))
          .entrySet()
          .stream()
          .filter(
              topic -> compactionIs(on, topic.getValue().get(TopicConfig.CLEANUP_POLICY_CONFIG)))
          .map(topic -> topic.getKey().name())
          .sorted()
          .toList();
    } catch (DataException notAllowed) {
      // Reading a topic takes no right to describe its settings.
      return List.of();
    }
  }

  private static boolean compactionIs(boolean on, @Nullable ConfigEntry policy) {
    return policy != null
        && String.valueOf(policy.value()).contains(TopicConfig.CLEANUP_POLICY_COMPACT) == on;
  }

  private static Map<TopicPartition, ListOffsetsResultInfo> offsets(
      Admin admin, Set<TopicPartition> partitions, OffsetSpec which) {
    Map<TopicPartition, OffsetSpec> asked = new HashMap<>();
    partitions.forEach(partition -> asked.put(partition, which));
    return await(
        admin.listOffsets(asked, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED)).all());
  }

  private static <T> T await(KafkaFuture<T> answer) {
    try {
      return answer.get();
    } catch (ExecutionException failure) {
      throw new KafkaException(failure.getCause());
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new KafkaException(interrupted);
    }
  }
}
