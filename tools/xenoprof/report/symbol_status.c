// SPDX-License-Identifier: GPL-2.0-or-later
/* Where each domain's names came from, and how far to trust them. */
#include "report/report.h"
#include "report/table.h"

static void add_line(struct table *table, const char *label, const char *text)
{
	table_cell(table, "  %s", label);
	table_cell(table, "%s", text);
}

static void add_image(struct table *table, const struct image *image, const char *running_id)
{
	table_cell(table, "  symbols");
	table_cell(table, "%s (found by: %s)", image->file ?: image->name,
		   image->found_by ?: "unknown");

	table_cell(table, "  build-id");
	if (image->build_id && running_id && strcmp(image->build_id, running_id))
		table_cell(table, "%s, MISMATCH: what ran has %s", image->build_id, running_id);
	else
		table_cell(table, "%s, %s", image->build_id ?: "none",
			   image->verified ? "verified" : "unverified");
	table_style(table, image->verified ? NULL : STYLE_YELLOW);

	table_cell(table, "  slide");
	if (image->slide_found_by)
		table_cell(table, "%s0x%" PRIx64 " (found by: %s)",
			   (int64_t)image->slide < 0 ? "-" : "",
			   (int64_t)image->slide < 0 ? -image->slide : image->slide,
			   image->slide_found_by);
	else
		table_cell(table, "not measured; the file's addresses are taken as they are");
	table_style(table, image->slide_found_by ? NULL : STYLE_YELLOW);
}

static void add_modules(struct table *table, const struct domain *domain)
{
	size_t count = 0, unverified = 0, bare = 0;

	for (size_t i = 0; domain->key != XEN_KEY && i < domain->images->len; i++) {
		const struct image *image = domain->images->pdata[i];

		if (image->kind != IMAGE_MODULE)
			continue;
		count++;
		unverified += !image->verified;
		bare += !image->table->count;
	}
	if (!count)
		return;
	table_cell(table, "  modules");
	table_cell(table, "%zu, of which %zu unverified and %zu without symbols", count, unverified,
		   bare);
}

static void add_domain(struct table *table, const struct domain *domain, const struct tally *tally)
{
	enum mode mode = domain->key == XEN_KEY ? MODE_XEN : MODE_KERNEL;
	const struct image *image = main_image(domain->images);
	uint64_t samples = tally->modes[mode], resolved = samples - tally->unresolved[mode];

	table_cell(table, "%s", domain->name);
	table_style(table, STYLE_BOLD);
	table_cell(table, "%.1f%% resolved (%" PRIu64 " of %" PRIu64 " %s samples)",
		   percent(resolved, samples), resolved, samples, mode_names[mode]);

	if (domain->facts.release)
		add_line(table, "release", domain->facts.release);
	if (image)
		add_image(table, image, domain->facts.build_id);
	else
		add_line(table, "symbols",
			 mode == MODE_XEN ? "none; give --xen FILE" :
					    "none; give --vmlinux DOMAIN=FILE");
	add_modules(table, domain);
	if (!image && domain->facts.build_id)
		add_line(table, "build-id", domain->facts.build_id);
	if (domain->no_symbols_reason)
		add_line(table, image ? "note" : "reason", domain->no_symbols_reason);
}

void write_symbol_status(FILE *out, const struct account *account, bool colour)
{
	g_autoptr(Table) table = table_create();

	table_column(table, "Domain", ALIGN_LEFT);
	table_column(table, "Symbols", ALIGN_LEFT);
	table_overflow(table, OVERFLOW_WRAP);
	if (!is_from_perf(&account->session->info))
		add_domain(table, account->session->xen, &account->total);
	for (size_t i = 0; i < account->entries->len; i++) {
		const struct domain_entry *entry = account_entry(account, i);

		if (entry->is_shown && entry->domain->domid < UNATTACHED_DOMID)
			add_domain(table, entry->domain, &entry->tally);
	}
	table_write(table, out, colour);
}
