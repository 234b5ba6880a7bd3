<?xml version="1.0" encoding="UTF-8"?>
<!-- The release that runs without Maven. It keeps the checkout's layout, so that links and scripts hold. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>archive</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <fileSets>
    <fileSet>
      <directory>..</directory>
      <outputDirectory/>
      <includes>
        <include>bin/*</include>
        <include>docs/**</include>
        <include>templates/examples/**</include>
        <include>templates/metadata/*</include>
        <include>*.md</include>
        <include>LICENSE</include>
      </includes>
      <excludes>
        <exclude>**/lake/**</exclude>
      </excludes>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <scope>runtime</scope>
    </dependencySet>
  </dependencySets>
</assembly>
