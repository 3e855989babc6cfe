/* SPDX-License-Identifier: MIT */
/*
 * Has the command line made a macro, as with -Dscalar=float, of a name that our CUDA headers use and
 * CUDA's own do not? Then printf.h leaves those headers out. selftests/cuda/rebuild checks the list.
 */
#ifndef GPUPRINTF_CLASHES_H
#define GPUPRINTF_CLASHES_H

/* clang-format off */
#if defined(Args) || defined(Bytes) || defined(Cell) || defined(Class) || defined(Count) || \
	defined(Enum) || defined(Few) || defined(FileHash) || defined(First) || defined(From) || \
	defined(I) || defined(Index) || defined(Inline) || defined(Key) || defined(Kind) || \
	defined(Literal) || defined(Plain) || defined(Rest) || defined(Result) || defined(Size) || \
	defined(Step) || defined(Text) || defined(To) || defined(Type) || defined(Types) || \
	defined(Wide) || defined(active) || defined(after) || defined(always_inline) || \
	defined(amount) || defined(any_format) || defined(api) || defined(as_printf) || \
	defined(asked) || defined(at) || defined(axis) || defined(beat) || defined(before) || \
	defined(between_literals) || defined(bit) || defined(bits) || defined(bits_of) || \
	defined(block) || defined(body) || defined(born) || defined(box) || defined(busy) || \
	defined(call) || defined(caller) || defined(calls) || defined(cell) || defined(cells) || \
	defined(clock_offset) || defined(clock_sample) || defined(clock_scale) || \
	defined(closed) || defined(column) || defined(columns) || defined(comm) || \
	defined(constructor) || defined(context) || defined(conv) || defined(cpu) || \
	defined(cursor) || defined(direct_calls) || defined(dropped) || defined(drops) || \
	defined(edition) || defined(emit) || defined(emit_rebuilt) || defined(every) || \
	defined(expected) || defined(failed) || defined(few) || defined(file) || \
	defined(file_hash) || defined(file_length) || defined(filter) || defined(find_strings) || \
	defined(flush) || defined(flushed) || defined(fold) || defined(for_host) || \
	defined(format_length) || defined(found) || defined(fourth) || defined(full) || \
	defined(g) || defined(gap) || defined(given) || defined(global_space) || defined(gpu) || \
	defined(grid) || defined(group) || defined(half) || defined(hash) || defined(hash_text) || \
	defined(head) || defined(header) || defined(high) || defined(hint) || defined(i) || \
	defined(if_converts) || defined(if_same) || defined(if_typed) || defined(in_escape) || \
	defined(in_literal) || defined(is_last) || defined(is_literal) || defined(is_long) || \
	defined(is_muted_format) || defined(is_off) || defined(is_plain) || defined(j) || \
	defined(job) || defined(kernel_length) || defined(kind_of) || defined(kinds) || \
	defined(known) || defined(l) || defined(lane) || defined(lanes) || defined(last) || \
	defined(launch) || defined(leader) || defined(least) || defined(lengths) || \
	defined(letter) || defined(line) || defined(lines) || defined(list) || defined(loose) || \
	defined(low) || defined(magic) || defined(mark) || defined(me) || defined(mine) || \
	defined(most) || defined(names) || defined(nargs) || defined(native_vprintf) || \
	defined(no_format) || defined(not_literal) || defined(note) || defined(nplaces) || \
	defined(number) || defined(nv_exec_check_disable) || defined(o) || defined(offsets) || \
	defined(old) || defined(origin) || defined(pad0) || defined(pad1) || defined(pad2) || \
	defined(pad3) || defined(passed) || defined(past_literals) || defined(path_add) || \
	defined(patience) || defined(pattern) || defined(patterns) || defined(pen) || \
	defined(place) || defined(placed_format) || defined(places) || defined(plain) || \
	defined(plan) || defined(pointers) || defined(polled) || defined(polling) || \
	defined(pos) || defined(position) || defined(previous) || defined(print) || \
	defined(printf) || defined(promote) || defined(q) || defined(range) || defined(ranges) || \
	defined(readers) || defined(rebuilt) || defined(reserved3) || defined(rest) || \
	defined(resume) || defined(ring) || defined(room) || defined(rule) || defined(rules) || \
	defined(same_bits) || defined(scalar) || defined(seal) || defined(seals) || \
	defined(seq) || defined(serial) || defined(several) || defined(shape) || \
	defined(silent) || defined(site) || defined(site_size) || defined(sites) || \
	defined(slot) || defined(slots) || defined(spell) || defined(spelling) || defined(spot) || \
	defined(stars) || defined(strings) || defined(sum) || defined(table_used) || \
	defined(tail) || defined(take_format) || defined(taken) || defined(terms) || \
	defined(text) || defined(text_add) || defined(third) || defined(thread) || \
	defined(tick_ns) || defined(tick_shift) || defined(type_hash) || defined(typed) || \
	defined(types) || defined(u) || defined(underlying) || defined(underlying_if) || \
	defined(unrelayed) || defined(unreported) || defined(unroll) || defined(unused) || \
	defined(used) || defined(values) || defined(variable) || defined(verdict) || \
	defined(verdicts) || defined(version) || defined(vote) || defined(votes) || \
	defined(waited) || defined(wanted) || defined(wide) || defined(word) || defined(words) || \
	defined(wrap) || defined(write_shared) || defined(writer)
#define GPF_NAMES_CLASH 1
#endif
/* clang-format on */

#endif
