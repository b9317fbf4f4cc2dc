/* SPDX-License-Identifier: GPL-2.0-or-later */
/* dom0's processes are followed as a guest's are, by an agent in a thread of the recorder. */
#ifndef XENOPROF_RECORDER_OWN_AGENT_H
#define XENOPROF_RECORDER_OWN_AGENT_H

struct own_agent *own_agent_start(void);
void own_agent_stop(struct own_agent *agent);

/* The agent has no timer of its own, since waking dom0 costs more than the agent's work. */
void own_agent_step(struct own_agent *agent);

/* Why the agent last failed to join a recording, as a new string; or NULL. */
char *own_agent_failure(struct own_agent *agent);

#endif
