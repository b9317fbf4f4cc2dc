xenoprof(1)

# NAME

xenoprof - whole-system profiler for Xen hosts

# SYNOPSIS

*xenoprof* _command_ [_option_...]

# DESCRIPTION

*xenoprof* samples the hypervisor, dom0 and every guest of a Xen host, and shows
in one report where the time went, each domain with its own symbols. Recording
needs root in dom0. A session can be read on any Linux machine.

A _domain_ is an id, a UUID or a name. Lists have commas between their items.
*xenoprof* _command_ *--help* describes each option, and gives an example.

# RECORDING

These commands, *stat* and *doctor* share one recorder, and can run side by side,
each at its own rate.

*record* [*--duration* _seconds_ | *--* _command_...]
	Record for that long, while the command runs, or until Ctrl-C. In an
	invited guest, record that guest alone.

*start*, *stop*, *dump*, *status* [*--format* text|json]
	*start* records in the background until *stop*. *dump* writes out the samples
	so far, and *status* lists the recordings that are running.

*rotate* [*--every* _time_] [*--max-size* _size_] [*--max-age* _time_]
	Record without end, into one session after another, and delete the oldest.

*serve* [*--listen* _address_:_port_] [*--token-file* _file_]
	Record whenever a client asks for /debug/pprof/profile, and answer /metrics.
	Without a token, only root and the server's own user are served.

*top* [*--delay* _seconds_] [*--iterations* _count_] [*--batch*]
	Show the domains and their hottest symbols, live.

*agent*
	In a guest: report processes to dom0 whenever a recording names this guest
	in *--active*.

## Options

*-F*, *--frequency* _hz_
	Samples a second on each CPU. The default is 997, and for *rotate* 19.

*-e*, *--event* _events_, *-c*, *--count* _period_
	What to sample on, and once in how many events.

*--source* auto|counters|nmi-timer|timer|classic|poll
	What takes the samples. classic and poll work on an unmodified Xen.

*--passive* _domains_
	Profile only these, and those of *--active*.

*--active* _domains_
	Have the agents in these guests report their processes.

*-g*, *--call-graph*, *--depth* _frames_, *--stack-bytes* _bytes_
	Record stacks. *--depth* limits their frames, and *--stack-bytes* how much of
	a user stack is copied.

*--inspect* _domains_
	Read these guests' processes and programs from their memory.

*--no-waits*
	Leave out how long vCPUs waited and were blocked.

*--wake-delays*
	Time each vCPU's way from a wake-up to a CPU, through Xen's trace buffers.

*--buffer-size* _kib_
	The size of each vCPU's ring.

*--no-guest-memory*
	Do not read guests' symbols from their memory.

# READING A SESSION

*report* [*--by* _keys_] [*--callgraph*] [*--waits*] [*--symbol-status*]
	Show where the time went, after up to three findings on why a guest is slow.
	*--waits* shows who waited for a CPU and behind whom, and what vCPUs were
	blocked on. The keys are time, domain, serves, service, vcpu, cpu, event, mode, container,
	process, pid, thread, address\_space, image, symbol, address, line and inlined.
	*--interval* is the length of a row's time. *--sort*, *--reverse*,
	*--threshold* and *--limit* order and trim the rows, and *--format* is text,
	json or csv.

*annotate* [*--lines*] [_function_...]
	Show samples by instruction or source line. *--syntax*, *--bytes*,
	*--per-cpu*, *--context*, *--source-path* and *--no-source* adjust the listing.

*diff* [*--relative*] [*--alpha* _chance_] [*--significant*] [_old_ [_new_]]
	Show what changed, and mark what is more than noise. *--old-since*,
	*--old-until*, *--new-since* and *--new-until* give each side a window.
	*--format* html writes a differential flame graph to *--output* _file_.

*export* *--format* html|folded|pprof|perf *--output* _file_ [*--processes*] [*--for-scrapers*]
	Write a flame graph page, or a file for another program. With
	*--for-scrapers*, a pprof profile has its rarest stacks merged until it is
	within Pyroscope's default limits, as that of *serve* always has.

*script*, *import* _file_
	Print a session as JSON Lines, or with *--since* and *--until* a window of
	it; make a session from such lines, or from a perf.data of *perf record* or
	*perf kvm record*, in which the host and each KVM guest is a domain. The
	_file_ - is standard input.

*archive* *--output* _file_
	Put a session and its binaries into one file.

## Filters

*--serves* _domains_, *--waiter* _domains_
	*--serves* keeps back-end work for these guests. *--waiter* keeps what ran on a
	CPU that one of these guests was waiting for.

*--domain*, *--mode*, *--process*, *--pid*, *--event*, *--image*, *--symbol*
	Only the samples that match one of the list.

*--exclude-symbol* _names_, *--exclude-process* _names_
	Leave out the samples in these functions or processes.

*--in-stack* _names_, *--not-in-stack* _names_
	Keep, or leave out, the samples that have one of these functions in their stack.

*--since* _moment_, *--until* _moment_
	Only that time, of all the sessions that *rotate* has made or of the one that
	is named. A moment is 14:30, "yesterday 23:00", "2026-03-01 14:30 UTC",
	"2h ago", @_seconds_, or +90s from the session's start.

*--depth* _frames_
	Only the innermost frames of each stack.

# COUNTING

*stat* [*--event* _events_] [*--interval* _ms_]
	Count events for each domain, exactly.

*exits* [*--per-vcpu*] [*--vcpu* _n_]
	Count and time VM exits, hypercalls and traps. *--input* reads a file of
	*xentrace*(8), described by *--tsc-mhz* and *--extension*.

*list* [_word_]
	Show the events that this host can count.

*doctor*
	Test this host. Say which way it is profiled, and how to get what it lacks.

# SYMBOLS

*symbols* [*--info*] [*--lines*] [*--demangle*] [*--symbol-path* _dir_:...] _file_ [_address_...]
	List a file's symbols, or name addresses with it.

These options work when recording and when reading. Usually none is needed.

*--vmlinux* _domain_=_file_, *--xen* _file_
	A vmlinux, vmlinuz, System.map, kallsyms or module; xen-syms or xen.gz.

*--sysroot* _domain_=_dir_
	A copy or a mount of a guest's files.

*--symbol-path* _dir_:...
	More places to look for files by build-id.

*--force-symbols*, *--no-demangle*
	*--force-symbols* accepts a file of another build. *--no-demangle* leaves C++ and
	Rust names mangled.

# FILES

_/var/lib/xenoprof/current.xenoprof_
	The session, or without it a rotation's latest. *--session-dir* and
	*--session* choose another.

_/usr/lib/xenoprof/\*.livepatch_
	The profiler as a live patch, each for one build of Xen. It is loaded while
	a command samples. *xenoprof-build-livepatch* builds it anew.

_/run/xenoprof_
	The recorder's socket and log, and what it has read of running kernels.

# ENVIRONMENT

*DEBUGINFOD_URLS*
	Servers to fetch debug files from, when reading.

*NO_COLOR*
	Turns colour off.

# EXIT STATUS

0 for done, 1 for failed, and 2 for a wrong call.

# EXAMPLE

```
xenoprof record -g --inspect web --duration 10
xenoprof report --domain web
xenoprof export --format html -o profile.html
```

# SEE ALSO

*opcontrol*(1), *xl*(1), *perf*(1)
