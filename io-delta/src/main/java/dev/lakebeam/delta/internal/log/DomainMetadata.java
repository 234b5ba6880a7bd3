package dev.lakebeam.delta.internal.log;

/** Another engine's settings, which our checkpoints must carry on. */
public record DomainMetadata(String domain, String configuration, boolean removed)
    implements Action {}
