// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/html.h"

#define PART(file) ".incbin \"tools/xenoprof/export/page/" file "\"\n"
#define EMBED(name, parts)                                                          \
	__asm__(".pushsection .rodata\n" #name ":\n" parts ".byte 0\n.popsection"); \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(page_body, PART("body.html"));
EMBED(page_style, PART("style.css"));
EMBED(page_script,
      PART("profile.js") PART("domains.js") PART("flame.js") PART("symbols.js") PART("main.js"));

static char *policy_hash(const char *text)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[32];
	size_t size = sizeof(digest);

	g_checksum_update(sum, (const uint8_t *)text, -1);
	g_checksum_get_digest(sum, digest, &size);
	return g_base64_encode(digest, size);
}

void write_html(FILE *out, const struct account *account)
{
	g_autofree char *style_hash = policy_hash(page_style);
	g_autofree char *script_hash = policy_hash(page_script);

	/* The policy lets only our own script and style run, and nothing be fetched. */
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"base-uri 'none'; form-action 'none'; img-src data:; "
		"style-src 'sha256-%s'; script-src 'sha256-%s'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n"
		"<title>xenoprof</title>\n<style>%s</style>\n</head>\n<body>\n%s"
		"<script type=\"application/json\" id=\"data\">",
		style_hash, script_hash, page_style, page_body);
	write_page_data(out, account);
	fprintf(out, "</script>\n<script>%s</script>\n</body>\n</html>\n", page_script);
}
