/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One ring, from its first sample until its pages are freed: through a stop,
 * the death of its domain, or the death of the collector.  Each statement is a
 * step of its own, and stores are seen in order, as on x86.
 *
 * Each FAULT_ macro breaks one rule, and the checker must then find an error.
 */
#define SLOTS 2
#define TICKS 5

/* The shared pages. */
byte slots[SLOTS], head, tail, taken, lost;
bool closed;

/* Xen's private state. */
bool armed = true, attached = true, runnable = true, in_nmi;
bool listening = true, locked, freed;

#define lock() atomic { !locked -> locked = true }
#define unlock() locked = false

/* A CPU takes an IPI, or a request to pause, only once its NMI is over. */
#define synchronize() !in_nmi

inline pause_source() {
	armed = false;
#ifndef FAULT_STOP_DOES_NOT_WAIT
	synchronize()
#endif
}

inline close_session() {
	lock();
	pause_source();
	attached = false;
	freed = true;
	unlock()
}

active proctype nmi() {
	byte own_head, seen_tail;

end:	do
	:: atomic { runnable && taken < TICKS -> in_nmi = true };
		if
		:: armed && attached ->
			seen_tail = tail;
			if
#ifndef FAULT_FULL_RING_IS_WRITTEN
			:: own_head - seen_tail == SLOTS -> lost++
#endif
			:: else ->
#ifdef FAULT_HEAD_COMES_FIRST
				head = own_head + 1;
#endif
				slots[own_head % SLOTS] = own_head + 1;
				own_head++;
				head = own_head
			fi;
			taken++;
			assert(!freed)
		:: else -> in_nmi = false; break
		fi;
		in_nmi = false
	od
}

active proctype domain() {
	if
	:: skip
	:: runnable = false;
#ifndef FAULT_DEATH_DOES_NOT_WAIT
		synchronize();
#endif
		lock();
		if
		:: attached -> attached = false; assert(!freed); closed = true
		:: else
		fi;
		unlock()
	fi
}

inline drain() {
	seen_head = head;
	do
	:: received < seen_head ->
#ifdef FAULT_TAIL_COMES_FIRST
		tail = received + 1;
#endif
		assert(!freed && slots[received % SLOTS] == received + 1);
		received++
	:: else -> break
	od;
	tail = received
}

active proctype collector() {
	byte seen_head, received;
	bool was_closed;

	do
	:: was_closed = closed;
		drain();
#ifdef FAULT_CLOSED_IS_READ_LAST
		was_closed = closed;
#endif
		if
		:: was_closed -> break
		:: else
		fi
	:: lock(); pause_source(); unlock(); drain(); break
	:: goto gone
	od;
	assert(taken == received + lost);
	close_session();
gone:	listening = false
}

/* Every run ends with the pages freed, or this process would be left waiting. */
active proctype heartbeat() {
	!listening;
	close_session()
}
