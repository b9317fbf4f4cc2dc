// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/html.h"

#define PART(file) ".incbin \"tools/xenoprof/export/page/" file "\"\n"
#define EMBED(name, parts)                                                          \
	__asm__(".pushsection .rodata\n" #name ":\n" parts ".byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden")))

#define SHARED_SCRIPTS  \
	PART("text.js") \
	PART("tree.js") PART("address.js") PART("search.js") PART("table.js") PART("flame.js")

EMBED(page_style, PART("style.css"));
EMBED(session_body, PART("session.html"));
EMBED(session_script,
      SHARED_SCRIPTS PART("timeline.js") PART("charts.js") PART("domains.js") PART("causes.js")
	      PART("symbols.js") PART("calls.js") PART("session.js"));
EMBED(comparison_body, PART("comparison.html"));
EMBED(comparison_script, SHARED_SCRIPTS PART("comparison.js"));

static char *policy_hash(const char *text)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[32];
	size_t size = sizeof(digest);

	g_checksum_update(sum, (const uint8_t *)text, -1);
	g_checksum_get_digest(sum, digest, &size);
	return g_base64_encode(digest, size);
}

/* Writes the page up to where its data goes. */
static void begin_page(FILE *out, const char *body, const char *script)
{
	g_autofree char *style_hash = policy_hash(page_style);
	g_autofree char *script_hash = policy_hash(script);

	/* The policy lets only our own script and style run, and nothing be fetched. */
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"base-uri 'none'; form-action 'none'; img-src data:; worker-src blob:; "
		"style-src 'sha256-%s'; script-src 'sha256-%s'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n"
		"<title>xenoprof</title>\n<style>%s</style>\n</head>\n<body>\n%s"
		"<script type=\"application/json\" id=\"data\">",
		style_hash, script_hash, page_style, body);
}

static void end_page(FILE *out, const char *script)
{
	fprintf(out, "</script>\n<script>%s</script>\n</body>\n</html>\n", script);
}

void write_html(FILE *out, const struct account *account, struct page_commands commands)
{
	begin_page(out, session_body, session_script);
	write_page_data(out, account, commands);
	end_page(out, session_script);
}

void write_diff_html(FILE *out, const struct diff *diff)
{
	begin_page(out, comparison_body, comparison_script);
	write_diff_page_data(out, diff);
	end_page(out, comparison_script);
}
