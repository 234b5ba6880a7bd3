<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN" "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Layout is Spotless's job. These are the rules that a formatter cannot apply. -->
<module name="Checker">
  <module name="FileLength">
    <property name="max" value="600"/>
    <property name="fileExtensions" value="java"/>
  </module>
  <module name="TreeWalker">
    <module name="AvoidStarImport"/>
    <module name="UnusedImports"/>
    <module name="NeedBraces"/>
    <module name="EmptyCatchBlock"/>
    <module name="EqualsHashCode"/>
    <module name="FallThrough"/>
    <module name="ModifierOrder"/>
    <module name="OneTopLevelClass"/>
    <module name="StringLiteralEquality"/>
    <module name="ConstantName"/>
    <module name="TypeName"/>
    <module name="MethodName"/>
    <module name="MemberName"/>
    <module name="MethodLength">
      <property name="max" value="100"/>
    </module>
    <module name="MissingJavadocType"/>
    <module name="MissingJavadocMethod">
      <property name="id" value="apiJavadoc"/>
      <property name="tokens" value="METHOD_DEF"/>
      <property name="allowedAnnotations" value="Override,Description"/>
      <property name="ignoreMethodNamesRegex" value="^set[A-Z].*"/>
    </module>
    <module name="SuppressionXpathSingleFilter">
      <property name="id" value="apiJavadoc"/>
      <property name="files" value="[\\/](internal|test)[\\/]"/>
    </module>
  </module>
</module>
