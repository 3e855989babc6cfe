/* SPDX-License-Identifier: MIT */
/*
 * The guardian's take-over. The program's reader thread writes a ring's lines
 * in batches (deliver.c, output.c), and is killed at any step, even in the
 * middle of a write. The guardian (daemon/guardian/main.c) then goes on from
 * the cursor and the progress counts. The output is a pipe or a file: both are
 * explored. Lengths are in lines. model_test.sh runs it.
 */

/* $FAULT picks one. model_test.sh reads this list. */
#define FAULT_CURSOR_BEFORE_WRITE 1
#define FAULT_COUNT_BEFORE_WRITE 2
#define FAULT_NO_COUNT 3
#define FAULT_NO_WRITE_LIMIT 4
#define FAULT_NAME_BEFORE_RESET 5
#define FAULT_NO_NAME_CHECK 6
#define FAULT_NO_WAIT_FOR_READER 7
#define FAULT_NO_LOOK_IN_FILE 8
#define FAULT_ATTEMPT_AFTER_WRITE 9

#define LINES 6
/* PIPE_BUF */
#define PIECE 2

byte fault;
bool is_file;

/* The program's socket closes when it is killed; its threads stop one by one. */
bool killed, reader_stopped;

/* The ring. gpf_mark_store() moves the cursor in one store. */
byte committed, cursor;

/* struct gpf_progress. batch is 1 + the position at which the batch starts, or 0. */
byte batch, written, attempted, origin;

/* The output. */
byte output[2 * LINES], size, next_line, repeated;

inline append(line)
{
	d_step {
		assert(line <= next_line);
		if
		:: line == next_line -> next_line++
		:: else -> repeated++
		fi;
		output[size] = line;
		size++
	}
}

proctype writer()
{
end:
	do
	:: atomic { !killed && committed < LINES -> committed++ }
	od
}

/* start_batch() */
inline start_batch()
{
	batch = (fault == FAULT_NAME_BEFORE_RESET -> 1 + line : 0);
	written = 0;
	attempted = 0;
	batch = 1 + line
}

/* gpf_output_put() */
inline put()
{
	if
	:: is_file ->
		origin = size - written;
		attempted = (fault == FAULT_ATTEMPT_AFTER_WRITE -> 0 : written + last - line)
	:: else
	fi;
	do
	:: line < last ->
		piece = (is_file || last - line < PIECE || fault == FAULT_NO_WRITE_LIMIT ->
			 last - line : PIECE);
		written = written + (fault == FAULT_COUNT_BEFORE_WRITE -> piece : 0);
		for (i : 1 .. piece) {
			append(line);
			line++
		}
		written = written + (fault == FAULT_COUNT_BEFORE_WRITE ||
				     fault == FAULT_NO_COUNT -> 0 : piece)
	:: else -> break
	od
}

proctype reader()
{
	byte line, last, piece, i;

	do
	:: line < committed ->
		last = committed;
		start_batch();
		cursor = (fault == FAULT_CURSOR_BEFORE_WRITE -> last : cursor);
		put();
		cursor = last
	od unless { reader_stopped }
}

/* start_reading() and already_written() */
proctype guardian()
{
	byte line, skip_count;

	killed && (reader_stopped || fault == FAULT_NO_WAIT_FOR_READER);
	line = cursor;
	if
	:: batch == 1 + line || fault == FAULT_NO_NAME_CHECK ->
		skip_count = written;
		/* find_in_file() */
		do
		:: skip_count < attempted && origin + skip_count < size &&
		   output[origin + skip_count] == line + skip_count &&
		   fault != FAULT_NO_LOOK_IN_FILE -> skip_count++
		:: else -> break
		od
	:: else
	fi;
	line = line + skip_count;
	do
	:: line < committed -> append(line); line++
	:: else -> break
	od
}

init {
	atomic {
		c_code { now.fault = atoi(getenv("FAULT")); };
		if
		:: is_file = true
		:: skip
		fi;
		run writer();
		run reader();
		run guardian()
	}
	killed = true;
	reader_stopped = true;
	timeout;
	assert(next_line == committed);
	/* A pipe may get again the one write that was in progress, and a file gets nothing twice. */
	assert(repeated <= (is_file -> 0 : PIECE))
}
