package dev.lakebeam.delta.internal.log;

import java.io.Serializable;

/** A line of a commit, or a row of a checkpoint. */
public sealed interface Action extends Serializable
    permits FileAction, Metadata, Protocol, Mark, DomainMetadata, CommitInfo {}
