// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/vcpu_tally.h"

void vcpu_tally_extend(struct vcpu_tally *tally, struct stream *stream, uint64_t from_ns,
		       uint64_t until_ns)
{
	if (from_ns != tally->until_ns)
		vcpu_tally_put(tally, stream);
	if (!tally->counts) {
		tally->counts = dictionary_create(sizeof(struct vcpu_count));
		tally->from_ns = from_ns;
	}
	tally->until_ns = until_ns;
}

void vcpu_tally_add(struct vcpu_tally *tally, struct vcpu_count count)
{
	const uint32_t key[] = { count.domain, count.kind, count.index };
	struct vcpu_count *sum = dictionary_get(tally->counts, key, sizeof(key));

	count.amount += sum->amount;
	*sum = count;
}

void vcpu_tally_put(struct vcpu_tally *tally, struct stream *stream)
{
	g_autoptr(GArray) counts = NULL;

	if (!tally->counts)
		return;
	counts = vcpu_counts_create();
	for (size_t i = 0; i < tally->counts->values->len; i++)
		g_array_append_vals(counts, tally->counts->values->pdata[i], 1);
	put_vcpu_times(stream, &(struct vcpu_times){ tally->from_ns, tally->until_ns, counts });
	vcpu_tally_clear(tally);
}

void vcpu_tally_clear(struct vcpu_tally *tally)
{
	g_clear_pointer(&tally->counts, dictionary_destroy);
}
