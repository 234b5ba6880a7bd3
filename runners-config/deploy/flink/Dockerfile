# Flink with Lakebeam's templates. Build from the root of the checkout, after mvn -Pbundle package:
#   docker build -f runners-config/deploy/flink/Dockerfile -t lakebeam-flink .
FROM flink:2.1-java17

COPY templates/target/lakebeam-bundle.jar /opt/lakebeam/lakebeam-bundle.jar
COPY --chown=flink:flink runners-config/deploy/flink/config.yaml /opt/flink/conf/config.yaml

# A new volume takes the owner of the folder that it is mounted on.
RUN install -d -o flink -g flink /lake /checkpoints
