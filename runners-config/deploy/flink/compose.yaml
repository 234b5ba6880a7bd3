# A Flink session cluster on one machine. Its web page is published on loopback only.
x-flink: &flink
  image: lakebeam-flink
  build:
    context: ../../..
    dockerfile: runners-config/deploy/flink/Dockerfile
  restart: unless-stopped
  environment:
    JOB_MANAGER_RPC_ADDRESS: jobmanager
    TASK_MANAGER_NUMBER_OF_TASK_SLOTS: 2
  volumes:
    - lake:/lake
    - checkpoints:/checkpoints

services:
  jobmanager:
    <<: *flink
    command: jobmanager
    ports:
      - 127.0.0.1:8081:8081

  taskmanager:
    <<: *flink
    command: taskmanager
    depends_on:
      - jobmanager

volumes:
  lake:
  checkpoints:
