/**
 * Reads rows from Kafka with Beam's KafkaIO, for templates and examples. See {@link KafkaRecords}.
 */
package dev.lakebeam.templates.internal.kafka;
