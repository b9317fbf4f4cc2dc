// SPDX-License-Identifier: GPL-2.0-or-later
#include "subscriber/control.h"

#include "subscriber/marker.h"
#include "util/text.h"

json_t *control_ask(enum packet_type type, const char *command, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(Connection) connection = connection_open(false, &failure);
	json_t *status = connection ? connection_ask(connection, type, 0, command, &failure) :
				      json_pack("{sb s[]}", "running", false, "subscribers");

	if (status)
		json_set(status, "died", list_dead_recordings());
	if (type == PACKET_STOP)
		forget_dead_recordings(command);
	if (failure) {
		json_decref(status);
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}

	/* The recorder may have been killed along with the recording. */
	if (!connection && json_array_size(json_object_get(status, "died")))
		clean_up_xen();
	return status;
}

char *describe_death(const json_t *death)
{
	const char *failure = json_string_value(json_object_get(death, "error"));

	if (failure)
		return g_strdup_printf("the recording ended early: %s", failure);
	return g_strdup_printf(
		"the recording by \"%s\" (process %lld) died; %s has everything but its last two seconds",
		json_string_value(json_object_get(death, "command")),
		json_integer_value(json_object_get(death, "pid")),
		json_string_value(json_object_get(death, "file")));
}

bool check_not_dead(const json_t *status, const char *command, GError **error)
{
	const json_t *died = json_object_get(status, "died");

	for (size_t i = 0; i < json_array_size(died); i++) {
		const json_t *death = json_array_get(died, i);
		g_autofree char *text = describe_death(death);

		if (!g_strcmp0(json_string_value(json_object_get(death, "command")), command))
			return fail(error, "%s", text);
	}
	return true;
}
