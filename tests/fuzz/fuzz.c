// SPDX-License-Identifier: GPL-2.0-or-later
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include "account/findings.h"
#include "export/folded.h"
#include "export/html.h"
#include "export/pprof.h"
#include "export/script.h"
#include "report/report.h"
#include "util/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Any message of GLib's is a finding. */
static void complain(G_GNUC_UNUSED const char *library, G_GNUC_UNUSED GLogLevelFlags level,
		     const char *message, G_GNUC_UNUSED void *context)
{
	fprintf(stderr, "%s\n", message);
	abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_log_set_default_handler(complain, NULL);
	fuzz(cursor_over(data, size));
	return 0;
}

const char *as_file(const void *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	close_fd(&fd);
	fd = memfd_create("input", 0);
	g_assert(write_all(fd, data, size));
	g_snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

static char directory[] = "/dev/shm/xenoprof-fuzz-XXXXXX";

static void remove_directory(void)
{
	rmdir(directory);
}

const char *scratch_directory(void)
{
	if (g_str_has_suffix(directory, "XXXXXX") && g_mkdtemp(directory))
		atexit(remove_directory);
	return directory;
}

FILE *nowhere(void)
{
	static FILE *stream;

	return stream = stream ?: fopen("/dev/null", "w");
}

void view_session(const char *path)
{
	g_autoptr(SymbolChoices) choices = symbol_choices_create(finder_create(NULL, false));
	g_autoptr(Session) session = session_open((struct session_name){ "/dev/null", path }, NULL);
	struct account_options options = { .filter = &(struct filter){},
					   .symbols = choices,
					   .with_stacks = true,
					   .with_callgraph = true,
					   .with_timeline = true,
					   .details =
						   PPROF_DETAILS | HTML_DETAILS | DETAIL_WAITER };
	g_autoptr(Account) account = NULL;
	g_autoptr(GArray) findings = NULL;
	uint64_t samples = 0;

	parse_keys(&options.by, "domain,serves,mode,process,image,symbol", false, NULL);
	if (!session || !(account = account_create(session, &options, NULL)))
		return;
	for (size_t i = 0; i < account->set.rows->len; i++)
		samples += ((struct row *)account->set.rows->pdata[i])->samples;
	g_assert(samples == account->matched);

	findings = list_findings(account, "xenoprof report");
	write_text(nowhere(), account, findings, true);
	write_waits(nowhere(), account, true);
	write_waits_csv(nowhere(), account);
	write_symbol_status(nowhere(), account, true);
	options.with_waits = true;
	write_json(nowhere(), account, findings);
	options.with_waits = false;
	write_csv(nowhere(), account);
	write_folded(nowhere(), account, true);
	write_pprof(nowhere(), account, false);
	write_pprof(nowhere(), account, true);
	write_page_data(nowhere(), account, (struct page_commands){ "report", "report" });
	write_script(nowhere(), session, choices);
}
