// SPDX-License-Identifier: GPL-2.0-or-later
#include "account/ledger.h"

#include "account/events.h"
#include "util/dictionary.h"
#include "util/quantity.h"

#define SUITABLE_INTERVALS 60
#define MIN_RATE_SHARE 0.8

/*
 * A timeline's limits.  A night then has steps of 10 s.  A step with too few ticks is mostly noise.
 */
#define MAX_STEPS 3000
#define MIN_STEPS 4
#define MAX_DOMAIN_STEPS 200000
#define MIN_STEP_TICKS 19

/* With fewer expected samples, a low rate can be chance. */
#define MIN_EXPECTED_SAMPLES 100

static uint32_t max_intervals(const struct session *session)
{
	return CLAMP(MAX_DOMAIN_INTERVALS / session->by_key->len, 1, MAX_INTERVALS);
}

static int64_t suitable_interval_ns(const struct session *session)
{
	static const double lengths[] = { 0.1, 0.5, 1,	  2,	5,     10,    30,   60,
					  300, 900, 1800, 3600, 10800, 21600, 86400 };
	double seconds = (session->until_ns - session->since_ns) / 1e9 /
			 MIN(SUITABLE_INTERVALS, max_intervals(session) / 2.0);

	for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
		if (lengths[i] >= seconds)
			return lengths[i] * 1e9;
	return MIN(ceil(seconds / 86400) * 86400e9, MAX_MOMENT_NS);
}

/* Intervals count from the moment that the user named, and for "2h ago" from round times. */
static int64_t find_anchor(const struct session *session)
{
	const struct moment since = session->window.since;

	if (since.kind == MOMENT_AGO)
		return 0;
	return since.ns + (since.kind == MOMENT_CLOCK ? 0 : session->info.started_ns);
}

bool choose_grid(const struct session *session, double seconds, struct grid *grid, GError **error)
{
	int64_t interval_ns = seconds ? llround(CLAMP(seconds * 1e9, 1, MAX_MOMENT_NS)) :
					suitable_interval_ns(session);
	int64_t late_ns = (session->since_ns - find_anchor(session)) % interval_ns;
	int64_t origin_ns = session->since_ns - (late_ns < 0 ? late_ns + interval_ns : late_ns);
	int64_t count = MAX(session->until_ns - origin_ns - 1, 0) / interval_ns + 1;

	if (seconds && count > max_intervals(session))
		return fail_usage(error,
				  "that makes %" PRId64
				  " intervals, and the limit for this number of domains is %" PRIu32
				  "; give a longer --interval, or a shorter window",
				  count, max_intervals(session));
	*grid = (struct grid){ origin_ns, interval_ns, count };
	return true;
}

struct grid timeline_grid(const struct session *session)
{
	static const int64_t lengths_ms[] = { 50,     100,    200,     500,    1000,  2000,
					      5000,   10000,  20000,   30000,  60000, 120000,
					      300000, 600000, 1800000, 3600000 };
	int64_t most = CLAMP(MAX_DOMAIN_STEPS / session->by_key->len, MIN_STEPS, MAX_STEPS);
	int64_t least_ms = MAX((session->until_ns - session->since_ns) / 1000000 / (most - 2) + 1,
			       (int64_t)(MIN_STEP_TICKS * 1000 / (session->info.rate ?: 1000)));
	int64_t step_ms = (least_ms / 3600000 + 1) * 3600000, step_ns, origin_ns;

	for (size_t i = G_N_ELEMENTS(lengths_ms); i-- && lengths_ms[i] >= least_ms;)
		step_ms = lengths_ms[i];
	step_ns = step_ms * 1000000;
	origin_ns = session->since_ns - session->since_ns % step_ns;
	return (struct grid){ origin_ns, step_ns,
			      MAX(session->until_ns - origin_ns - 1, 0) / step_ns + 1 };
}

struct ledger *ledger_create(const struct session *session, struct grid grid)
{
	struct ledger *ledger = g_new0(struct ledger, 1);

	ledger->session = session;
	ledger->grid = grid;
	ledger->splits_time = find_time_event(session, &ledger->time_event);
	ledger->intervals = g_new0(struct stretch, grid.count);
	ledger->usages = dictionary_create(sizeof(struct usage));
	return ledger;
}

void ledger_destroy(struct ledger *ledger)
{
	if (!ledger)
		return;
	dictionary_destroy(ledger->usages);
	g_free(ledger->intervals);
	g_free(ledger);
}

static struct usage *find_usage(struct ledger *ledger, uint32_t interval,
				const struct domain *domain)
{
	struct stretch *stretch = (struct stretch *)ledger_stretch(ledger, interval);
	const uint32_t key[] = { interval, domain->key };
	struct usage *usage = dictionary_get(ledger->usages, key, sizeof(key));

	if (!usage->sum.domain) {
		usage->sum.domain = domain;
		usage->next = stretch->usages;
		stretch->usages = usage;
	}
	return usage;
}

static bool has_time_event(const struct ledger *ledger, const struct part *part)
{
	return part->has_event >> ledger->time_event & 1;
}

void ledger_begin_part(struct ledger *ledger, const struct part *part)
{
	pieces_init(&ledger->pieces, ledger->session, part, ledger->grid,
		    has_time_event(ledger, part) ? ledger->time_event : part->events[0],
		    ledger->visit_span);
}

static void add_activity(const struct ledger *ledger, struct usage *usage,
			 const struct activity *activity)
{
	struct activity *sum = &usage->sum;

	for (enum count i = 0; i < NR_COUNTS; i++)
		sum->counts[i] = MIN(sum->counts[i] + activity->counts[i], max_count(i));
	sum->samples += activity->samples;
	sum->work_ns += activity->work_ns;
	sum->idle_ns += activity->idle_ns;
	if (ledger->pieces.timing != TIMING_METERED)
		sum->missing_ns += activity->missing_ns;
	if (!has_time_event(ledger, ledger->pieces.part))
		return;
	sum->work_samples += activity->work_samples;
	for (enum mode mode = 0; mode < NR_MODES; mode++)
		sum->weights[mode] += activity->weights[mode];
	usage->awake_with_event_ns += activity->counts[COUNT_AWAKE_NS];
	usage->work_with_event_ns += activity->work_ns;
}

static void add_piece(struct ledger *ledger, uint32_t interval, const struct piece *piece)
{
	struct stretch *stretch = (struct stretch *)ledger_stretch(ledger, interval);

	stretch->covered_ns += piece->covered_ns;
	stretch->host_ns += piece->host_ns || !piece->covered_ns ? piece->host_ns : NAN;
	for (const struct activity *a = piece->activities; a; a = a->next)
		add_activity(ledger, find_usage(ledger, interval, a->domain), a);
}

/* Xen's own count of samples covers a whole file, so it is useless if the window cuts the file. */
static void note_surplus(struct ledger *ledger)
{
	const struct part *part = ledger->pieces.part;
	const GPtrArray *activities = ledger->pieces.activities->values;
	g_autoptr(GHashTable) final = g_hash_table_new(NULL, NULL);

	if (part->since_ns || part->until_ns != TIME_FOREVER || ledger->session->live)
		return;
	for (uint32_t key = 0; key < part->spans->totals->len; key++) {
		const struct counts counts = span_list_totals(part->spans, key);
		const struct domain *domain = part_domain(ledger->session, part, key);

		if (!domain || !counts.is_final)
			continue;
		find_usage(ledger, WHOLE_WINDOW, domain)->surplus +=
			counts.taken - counts.of[COUNT_LOST] - counts.of[COUNT_FILTERED];
		g_hash_table_add(final, (void *)domain);
	}
	for (size_t i = 0; i < activities->len; i++) {
		const struct activity *activity = activities->pdata[i];

		if (g_hash_table_contains(final, activity->domain))
			find_usage(ledger, WHOLE_WINDOW, activity->domain)->surplus -=
				activity->samples;
	}
}

static bool measures_sleep(const struct span_list *spans)
{
	for (uint32_t key = 0; key < spans->totals->len; key++)
		if (span_list_totals(spans, key).of[COUNT_ASLEEP_NS])
			return true;
	return false;
}

void ledger_end_part(struct ledger *ledger)
{
	struct pieces *pieces = &ledger->pieces;
	const struct session_info *info = &pieces->part->info;

	pieces_share_out(pieces);
	for (size_t i = 0; i < pieces->list->len; i++) {
		const struct piece *piece = piece_at(pieces, i);

		if (piece->interval == OUTSIDE_WINDOW)
			continue;
		add_piece(ledger, WHOLE_WINDOW, piece);
		if (ledger->grid.count)
			add_piece(ledger, piece->interval, piece);
		if (ledger->visit_span && piece->nr_spans)
			ledger->visit_span(ledger->context, piece);
		if (pieces->timing == TIMING_TICKS) {
			ledger->expected_samples += info->rate * piece->covered_ns / 1e9;
			ledger->delivered_samples += piece->ticks;
		}
	}
	note_surplus(ledger);

	if (pieces->part->first_ns != pieces->part->last_ns)
		ledger->timings |= 1 << pieces->timing;
	ledger->knows_idle |=
		pieces->timing == TIMING_METERED ?
			measures_sleep(pieces->part->spans) :
			source_can(info, SEES_HALTED_CPUS) && source_can(info, SEES_OTHER_DOMAINS);
	pieces_deinit(pieces);
}

static bool has_several_events(const struct session *session)
{
	return session->events[1].name;
}

/* The fraction of a domain's measured time for which samples were stored. */
static double stored_share(const struct ledger *ledger, const struct activity *sum)
{
	uint64_t missing = sum->counts[COUNT_LOST] + sum->counts[COUNT_FILTERED];

	/* With several events, it is unknown which of them the filtered samples belonged to. */
	if (!ledger->splits_time ||
	    (sum->counts[COUNT_FILTERED] && has_several_events(ledger->session)))
		return 0;
	return missing ? (double)sum->samples / (sum->samples + missing) : 1;
}

/* A source that polls cannot sample the vCPU that it runs on, which is the control domain's. */
static double find_unseen_ns(const struct ledger *ledger, const struct activity *sum,
			     double stored_ns, double weight)
{
	const struct session *session = ledger->session;

	if (source_can(&session->info, SEES_OWN_VCPU) ||
	    !is_clock_event(session, ledger->time_event) ||
	    (sum->work_samples ? weight == sum->work_samples : sum->domain->domid))
		return 0;

	/* A difference of less than a period is only the time since the last sample. */
	return stored_ns - weight > weight / MAX(sum->work_samples, 1) ? round(stored_ns - weight) :
									 0;
}

/* Leaves usage->use in ns, which compute_cpu_use() then converts. */
static void compute_use_ns(const struct ledger *ledger, struct usage *usage)
{
	const struct activity *sum = &usage->sum;
	double weight =
		sum->weights[MODE_XEN] + sum->weights[MODE_KERNEL] + sum->weights[MODE_USER];
	double stored_ns = usage->awake_with_event_ns * stored_share(ledger, sum);
	struct cpu_use *use = &usage->use;

	/* Of the idle domain's missing samples, it is not known which were work. */
	use->cpus = sum->work_ns + sum->counts[COUNT_AWAKE_NS] +
		    (sum->domain->domid == IDLE_DOMID ? 0 : sum->missing_ns);
	use->with_idle = sum->work_ns + sum->counts[COUNT_AWAKE_NS] + sum->missing_ns +
			 sum->idle_ns + sum->counts[COUNT_ASLEEP_NS];
	usage->unseen_weight = find_unseen_ns(ledger, sum, stored_ns, weight);
	weight += usage->unseen_weight;
	use->per_weight = weight ? (stored_ns + usage->work_with_event_ns) / weight : 0;
}

static void scale_use(struct cpu_use *use, double factor)
{
	use->cpus *= factor;
	use->with_idle *= factor;
	use->per_weight *= factor;
}

static void split_by_mode(const struct ledger *ledger, struct usage *usage)
{
	const struct session_info *info = &ledger->session->info;
	struct cpu_use *use = &usage->use;

	use->unknown = use->cpus;
	for (enum mode mode = 0; mode < MODE_IDLE; mode++) {
		use->modes[mode] = usage->sum.weights[mode] * use->per_weight;
		use->unknown = MAX(use->unknown - use->modes[mode], 0);
		if (use->cpus && !use->per_weight)
			use->modes[mode] = NAN;
	}
	if (!source_can(info, SEES_XEN) && !use->modes[MODE_XEN])
		use->modes[MODE_XEN] = NAN;
	if (usage->sum.domain->domid == IDLE_DOMID && !source_can(info, SEES_XEN_ITSELF) &&
	    !use->cpus)
		use->cpus = use->unknown = use->modes[MODE_XEN] = NAN;
}

static void limit_to_vcpus(struct usage *usage, double covered_ns)
{
	double most_ns = usage->sum.domain->vcpus * covered_ns;

	if (most_ns && usage->use.with_idle > most_ns)
		scale_use(&usage->use, most_ns / usage->use.with_idle);
}

/*
 * Ticks can come in bursts and meters are read late, so the sum can exceed the host's CPUs.  The
 * excess is taken from the idle time first.
 */
static void compute_cpu_use(struct ledger *ledger, struct stretch *stretch)
{
	double all_ns = 0, busy_ns = 0, idle_ns = 0, kept_idle = 1, kept = 1, unit_ns;

	for (struct usage *usage = stretch->usages; usage; usage = usage->next) {
		compute_use_ns(ledger, usage);
		usage->unclamped_cpus = usage->use.cpus;
		if (ledger->knows_time)
			limit_to_vcpus(usage, stretch->covered_ns);
		all_ns += usage->use.with_idle;
		busy_ns += usage->use.cpus;
		idle_ns += MIN(usage->sum.idle_ns + usage->sum.counts[COUNT_ASLEEP_NS],
			       usage->use.with_idle - usage->use.cpus);
	}

	unit_ns = MAX(ledger->knows_time ? stretch->covered_ns : all_ns, 1);
	if (ledger->knows_time && all_ns > stretch->host_ns) {
		kept_idle = busy_ns < stretch->host_ns ?
				    (stretch->host_ns - busy_ns) / (all_ns - busy_ns) :
				    0;
		kept = MIN(stretch->host_ns / busy_ns, 1);
	}
	for (struct usage *usage = stretch->usages; usage; usage = usage->next) {
		struct cpu_use *use = &usage->use;

		use->with_idle = use->cpus + kept_idle * (use->with_idle - use->cpus);
		usage->unclamped_cpus /= unit_ns;
		scale_use(use, kept / unit_ns);
		split_by_mode(ledger, usage);
	}

	stretch->busy = kept * busy_ns / unit_ns;
	stretch->idle = ledger->knows_idle ? kept_idle * idle_ns / unit_ns : NAN;
	stretch->unaccounted =
		(stretch->host_ns - kept * busy_ns - kept_idle * idle_ns) / stretch->covered_ns;
	if (!ledger->knows_time || !source_can(&ledger->session->info, SEES_OTHER_DOMAINS))
		stretch->unaccounted = NAN;
	else if (stretch->unaccounted < 0)
		stretch->unaccounted = 0;
}

/* Without ticks, the rate means samples for each second that a CPU works. */
static void count_delivered(struct ledger *ledger)
{
	const struct session *session = ledger->session;

	if (ledger->timings & (1 << TIMING_TICKS | 1 << TIMING_RATE) ||
	    session->events[ledger->time_event].period)
		return;
	for (const struct usage *usage = ledger->whole.usages; usage; usage = usage->next) {
		double sampled = usage->use.cpus - usage->use.unknown;

		if (!(sampled > 0))
			continue;
		ledger->expected_samples +=
			session->info.rate * sampled * ledger->whole.covered_ns / 1e9;
		ledger->delivered_samples += usage->sum.work_samples;
	}
}

void ledger_close(struct ledger *ledger)
{
	const struct session *session = ledger->session;

	ledger->knows_time = ledger->timings && !(ledger->timings & 1 << TIMING_NONE);
	ledger->is_metered = ledger->timings & 1 << TIMING_METERED;
	ledger->splits_time |= !ledger->is_metered;
	for (size_t i = 0; i < session->domains->len; i++)
		find_usage(ledger, WHOLE_WINDOW, session->domains->pdata[i]);
	compute_cpu_use(ledger, &ledger->whole);
	for (const struct usage *usage = ledger->whole.usages; usage; usage = usage->next)
		ledger->has_untimed_work |=
			usage->sum.work_samples && usage->use.cpus > 0 && !usage->use.per_weight;
	for (uint32_t i = 0; i < ledger->grid.count; i++)
		compute_cpu_use(ledger, &ledger->intervals[i]);
	if (ledger->knows_time)
		count_delivered(ledger);
	if (!session->info.rate)
		ledger->expected_samples = 0;
}

const struct usage *ledger_usage(struct ledger *ledger, uint32_t interval,
				 const struct domain *domain)
{
	return find_usage(ledger, interval, domain);
}

double achieved_rate(const struct ledger *ledger)
{
	return ledger->expected_samples ? ledger->session->info.rate * ledger->delivered_samples /
						  ledger->expected_samples :
					  NAN;
}

bool falls_short_of_rate(const struct ledger *ledger)
{
	return ledger->expected_samples > MIN_EXPECTED_SAMPLES &&
	       ledger->delivered_samples < MIN_RATE_SHARE * ledger->expected_samples;
}
