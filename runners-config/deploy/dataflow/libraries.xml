<?xml version="1.0" encoding="UTF-8"?>
<!-- What Dataflow needs beside the bundled jar. No module: Maven only copies its dependencies. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.lakebeam</groupId>
    <artifactId>lakebeam-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../../pom.xml</relativePath>
  </parent>

  <artifactId>lakebeam-dataflow-libraries</artifactId>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>org.apache.beam</groupId>
      <artifactId>beam-runners-google-cloud-dataflow-java</artifactId>
      <version>${beam.version}</version>
    </dependency>
    <!-- Beam inspects the options of every runner that it finds, and Flink's name Flink's classes. -->
    <dependency>
      <groupId>org.apache.beam</groupId>
      <artifactId>beam-runners-flink-2.1</artifactId>
      <version>${beam.version}</version>
    </dependency>
  </dependencies>
</project>
