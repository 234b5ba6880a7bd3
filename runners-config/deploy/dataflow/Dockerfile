# The launcher image of one Dataflow Flex Template. docs/deploy.md has the commands.
FROM gcr.io/dataflow-templates-base/java17-template-launcher-base

# A class in dev.lakebeam.templates.jobs, such as KafkaToDelta.
ARG TEMPLATE

COPY templates/target/lakebeam-bundle.jar /template/lakebeam-bundle.jar
COPY target/dataflow/ /template/dataflow/

ENV FLEX_TEMPLATE_JAVA_MAIN_CLASS=dev.lakebeam.templates.jobs.${TEMPLATE}
ENV FLEX_TEMPLATE_JAVA_CLASSPATH=/template/lakebeam-bundle.jar:/template/dataflow/*
