# A session cluster for Lakebeam's jobs, with the host names of compose.yaml.
jobmanager.rpc.address: jobmanager
jobmanager.bind-host: 0.0.0.0
taskmanager.bind-host: 0.0.0.0
rest.address: jobmanager
rest.bind-address: 0.0.0.0

# This file replaces the distribution's own, which opens these to Flink on Java 17.
env.java.opts.all: --add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED

jobmanager.memory.process.size: 1600m
taskmanager.memory.process.size: 4g
taskmanager.numberOfTaskSlots: 2
# Lakebeam works on the heap. Flink's managed memory only sorts the shuffles of batch jobs.
taskmanager.memory.managed.fraction: 0.15
# A continuous job has many shuffles, and each holds network buffers.
taskmanager.memory.segment-size: 8kb
# Each job brings its own copy of Beam's classes.
taskmanager.memory.jvm-metaspace.size: 512m

# Only kafka-to-delta and a user's own unbounded jobs take checkpoints. They hold its offsets.
execution.checkpointing.dir: file:///checkpoints
execution.checkpointing.savepoint-dir: file:///checkpoints/savepoints
execution.checkpointing.externalized-checkpoint-retention: RETAIN_ON_CANCELLATION
