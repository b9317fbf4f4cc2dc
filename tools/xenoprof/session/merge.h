/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Joining the files of a rotation.  A domain, an image or a program that goes on from
 * file to file stays one, or a week would have thousands of each.
 */
#ifndef XENOPROF_SESSION_MERGE_H
#define XENOPROF_SESSION_MERGE_H

#include "session/reader.h"

/* @session must already have its first part. */
struct merger *merger_create(struct session *session);
void merger_destroy(struct merger *merger);

/* Moves the only part of @file to the end of the merger's session, and returns that session. */
struct session *merge_file(struct merger *merger, struct session *file);

#endif
