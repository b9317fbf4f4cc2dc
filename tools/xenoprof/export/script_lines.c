// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/script_lines.h"

void set_text(json_t *object, const char *name, const char *text)
{
	if (text)
		json_set(object, name, json_text(text));
}

void set_address(json_t *object, const char *name, uint64_t address)
{
	if (address)
		json_set(object, name, json_address(address));
}

void set_count(json_t *object, const char *name, uint64_t count)
{
	if (count)
		json_set(object, name, json_integer(count));
}

void write_line(const struct script *script, json_t *line)
{
	g_autofree char *text = json_dumps(line, JSON_ENSURE_ASCII);

	fprintf(script->out, "%s\n", text);
	json_decref(line);
}

void set_domain(const struct script *script, json_t *object, const struct domain *domain)
{
	if (domain->key == XEN_KEY)
		return;
	json_set(object, "domid", json_integer(domain->domid));
	set_count(object, "generation",
		  GPOINTER_TO_UINT(g_hash_table_lookup(script->generations, domain)));
}

json_t *line_about(const struct script *script, const char *type, const struct domain *domain)
{
	json_t *line = json_pack("{ss}", "type", type);

	set_domain(script, line, domain);
	return line;
}

void write_domain(struct script *script, const struct domain *domain)
{
	void *domid = GUINT_TO_POINTER(domain->domid);
	const struct kernel_facts *facts = &domain->facts;
	json_t *line;
	void *uses;

	if (g_hash_table_contains(script->generations, domain))
		return;
	uses = g_hash_table_lookup(script->uses, domid);
	g_hash_table_insert(script->generations, (void *)domain, uses);
	g_hash_table_insert(script->uses, domid, GUINT_TO_POINTER(GPOINTER_TO_UINT(uses) + 1));

	line = line_about(script, domain->key == XEN_KEY ? "xen" : "domain", domain);
	if (domain->key != XEN_KEY)
		set_text(line, "name", domain->name);
	set_text(line, "uuid", domain->uuid);
	set_text(line, "guest_type", domain_type_names[domain->type]);
	if (domain->pvh != PVH_UNKNOWN)
		json_set(line, "pvh", json_boolean(domain->pvh == PVH_YES));
	set_count(line, "vcpus", domain->vcpus);
	set_text(line, "build_id", facts->build_id);
	set_text(line, "release", facts->release);
	set_address(line, "text_start", facts->text_start);
	set_address(line, "text_end", facts->text_end);
	set_address(line, "syscall_entry", facts->syscall_entry);
	set_text(line, "found_by", facts->found_by);
	set_text(line, "note", domain->no_symbols_reason);
	set_text(line, "sysroot", domain->sysroot);
	write_line(script, line);
}

json_t *domain_reference(struct script *script, uint32_t key)
{
	const struct domain *domain = session_domain(script->session, key);
	json_t *object = json_object();

	write_domain(script, domain);
	set_domain(script, object, domain);
	return object;
}
