/* The flags of agg/local, for the Spin model checker. mpi_tests/cases/test_model.py runs it.
 *
 * Every rank keeps a vector clock, which a release store publishes and an acquire load merges. The
 * model asserts that each read has the right value, and that any two conflicting accesses to data are
 * ordered by those clocks. The protocol is then free of data races, and so is right under C11's
 * memory model, however weakly a processor orders its accesses. Spin also looks for deadlock.
 *
 * Define EXCHANGE or BULK, and RANKS. These defines each break the protocol, and must be found out:
 * RELAXED, for flags without order; TURNS=1, for one message where there must be two; and SHORT=1,
 * for a ring that lacks a place. */

#ifndef TURNS
#define TURNS 2
#endif
#ifndef SHORT
#define SHORT 0
#endif

#define PLACES 6 /* of data, for each rank */
#define FLAGS  3

byte clock[RANKS * RANKS];
byte data[RANKS * PLACES];
byte written_at[RANKS * PLACES];
byte read_at[RANKS * PLACES * RANKS];
byte flag[RANKS * FLAGS];
byte flag_clock[RANKS * FLAGS * RANKS];
hidden byte i;

#define NOW(rank) clock[_pid * RANKS + (rank)]

inline write(place, value)
{
    d_step {
        for (i : 0 .. RANKS - 1) {
            assert(read_at[(_pid * PLACES + place) * RANKS + i] <= NOW(i));
            read_at[(_pid * PLACES + place) * RANKS + i] = 0
        }
        data[_pid * PLACES + place] = value;
        written_at[_pid * PLACES + place] = NOW(_pid) + 1
    }
}

inline read(rank, place, value)
{
    d_step {
        assert(written_at[(rank) * PLACES + place] <= NOW(rank));
        assert(data[(rank) * PLACES + place] == value);
        read_at[((rank) * PLACES + place) * RANKS + _pid] = NOW(_pid) + 1
    }
}

inline release(which, value)
{
    d_step {
        NOW(_pid)++;
#ifndef RELAXED
        for (i : 0 .. RANKS - 1) {
            flag_clock[(_pid * FLAGS + which) * RANKS + i] = NOW(i)
        }
#endif
        flag[_pid * FLAGS + which] = value
    }
}

inline acquire(rank, which, condition)
{
    d_step {
        condition;
        for (i : 0 .. RANKS - 1) {
            if
            :: flag_clock[((rank) * FLAGS + which) * RANKS + i] > NOW(i) ->
                NOW(i) = flag_clock[((rank) * FLAGS + which) * RANKS + i]
            :: else
            fi
        }
        skip
    }
}

#ifdef EXCHANGE
/* Four sums. The ranks form groups of GROUP, whose lowest ranks are the top group. */
#define DOWN 2

inline receive(rank, message)
{
    acquire(rank, message, flag[(rank) * FLAGS + message] == sum);
    read(rank, message, sum)
}

inline publish(message)
{
    write(message, sum);
    release(message, sum)
}

active [RANKS] proctype exchange()
{
    byte sum, other;

    for (sum : 1 .. 4) {
        if
        :: _pid % GROUP == 0 ->
            for (other : _pid + 1 .. _pid + GROUP - 1) {
                receive(other, sum % TURNS)
            }
            publish(sum % TURNS);
            for (other : 0 .. RANKS / GROUP - 1) {
                receive(other * GROUP, sum % TURNS)
            }
            publish(DOWN)
        :: else ->
            publish(sum % TURNS);
            receive(_pid / GROUP * GROUP, DOWN)
        fi
    }
}
#endif

#ifdef BULK
/* One sum, whose stages run in any order. The clocks find a race whether or not its accesses
 * overlap in time, so each stage can be a single step. */
#define PACKED 0
#define ADDED  1
#if RANKS == 2
#define CHUNKS       7
#define WINDOW       2
#define INPUT_PLACES (2 * WINDOW - SHORT)
#define OWNER(chunk) _pid
#define STEP         1
#else
#define CHUNKS       4
#define WINDOW       2
#define INPUT_PLACES (WINDOW - SHORT)
#define OWNER(chunk) ((chunk) % RANKS)
#define STEP         RANKS
#endif
#define SUM_PLACE         5 /* a window this short needs only one */
#define HAS(rank, which, chunk) (flag[(rank) * FLAGS + which] > chunk)
#define ALL_PACKED(chunk) \
    (HAS(0, PACKED, chunk) && HAS(1, PACKED, chunk) && HAS(RANKS - 1, PACKED, chunk))

active [RANKS] proctype bulk()
{
    byte packed, stored, other;
    byte added = (RANKS == 2 -> 0 : _pid);

    do
    :: d_step {
        packed < CHUNKS && packed < stored + WINDOW;
        write(packed % INPUT_PLACES, packed + 1);
        packed++;
        release(PACKED, packed)
    }
    :: d_step {
        added < CHUNKS && ALL_PACKED(added);
        for (other : 0 .. RANKS - 1) {
            acquire(other, PACKED, true);
            read(other, added % INPUT_PLACES, added + 1)
        }
#if RANKS > 2
        write(SUM_PLACE, added + 1);
        release(ADDED, added + 1);
#endif
        other = 0;
        added = added + STEP
    }
    :: d_step { stored < packed && OWNER(stored) == _pid && stored < added; stored++ }
    :: d_step {
        stored < packed && OWNER(stored) != _pid && HAS(OWNER(stored), ADDED, stored);
        acquire(OWNER(stored), ADDED, true);
        read(OWNER(stored), SUM_PLACE, stored + 1);
        stored++
    }
    :: stored == CHUNKS -> break
    od
}
#endif
