// Sources: types that say how to get the element at a position. The Go code composes them, so that a lazy input
// becomes part of the kernel that reads it. All that varies from call to call is in Args.
//
// A source has
//
//	at(args, i)                  one element
//	run<N>(args, i)              N in a row, where aligned(args) holds and i is a multiple of N
//	prefetch(args, i, count)     a hint, from one thread

namespace algo {

struct Args;

// A kernel's first parameter. It stays where the launch put it, even if its address is taken.
#define ARGS const __grid_constant__ Args args

// A Run is neighbouring elements, which one thread has in registers.
template <class T, int N> struct Run {
	static constexpr int bytes = sizeof(T) * N;
	static constexpr int width = (bytes | 16) & -(bytes | 16);
	static constexpr bool by_words = bytes <= 64;
	struct Words { Word<width> at[bytes / width]; };

	T at[N];
	INLINE const T& operator[](int i) const { return at[i]; }

	static INLINE Run load(const T* from) {
		if constexpr (!by_words) {
			return *(const Run*)from;
		} else {
			Words words;
#pragma unroll
			for (int w = 0; w < bytes / width; w++) words.at[w] = ((const Word<width>*)from)[w];
			return bit_cast<Run>(words);
		}
	}

	INLINE void store(T* to) const {
		if constexpr (!by_words) {
			*(Run*)to = *this;
		} else {
			Words words = bit_cast<Words>(*this);
#pragma unroll
			for (int w = 0; w < bytes / width; w++) ((Word<width>*)to)[w] = words.at[w];
		}
	}
};

INLINE bool is_aligned(const void* p) { return u64(p) % 16 == 0; }

// prefetch_bytes starts to bring memory into L2. Older GPUs have no instruction that takes a range.
INLINE void prefetch_bytes(const void* p, u32 bytes) {
#if __CUDA_ARCH__ >= 900
	u32 skip = -u32(u64(p)) & 15;
	if (bytes >= skip + 16) {
		asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(u64(p) + skip), "r"((bytes - skip) & ~15));
	}
#endif
}

template <class T, auto Field> struct Buffer {
	using Type = T;
	static INLINE const T* start(const Args& args) { return args.*Field; }
	static INLINE Either<is_large<T>, const T&, T> at(const Args& args, u64 i) { return (args.*Field)[i]; }
	template <int N> static INLINE Run<T, N> run(const Args& args, u64 i) { return Run<T, N>::load(args.*Field + i); }
	static INLINE bool aligned(const Args& args) { return is_aligned(args.*Field); }
	static INLINE void prefetch(const Args& args, u64 i, u32 count) { prefetch_bytes(args.*Field + i, count * sizeof(T)); }
};

template <class Source> constexpr bool is_buffer = false;
template <class T, auto Field> constexpr bool is_buffer<Buffer<T, Field>> = true;

// Computed is the base of the sources that read no memory in order.
struct Computed {
	static INLINE bool aligned(const Args&) { return true; }
	static INLINE void prefetch(const Args&, u64, u32) {}
};

template <class Source, int N> INLINE auto one_by_one(const Args& args, u64 i) {
	Run<typename Source::Type, N> out;
#pragma unroll
	for (int j = 0; j < N; j++) out.at[j] = Source::at(args, i + j);
	return out;
}

template <class T, auto Field> struct Value : Computed {
	using Type = T;
	struct Repeated {
		const T& value;
		INLINE const T& operator[](int) const { return value; }
	};
	static INLINE const T& at(const Args& args, u64) { return args.*Field; }
	template <int N> static INLINE Repeated run(const Args& args, u64) { return {args.*Field}; }
};

struct Position : Computed {
	using Type = i64;
	static INLINE i64 at(const Args&, u64 i) { return i; }
	template <int N> static INLINE Run<i64, N> run(const Args& args, u64 i) { return one_by_one<Position, N>(args, i); }
};

// Mapped gives F::call of its inputs' elements.
template <class T, class F, class... Inputs> struct Mapped {
	using Type = T;
	static INLINE T at(const Args& args, u64 i) { return F::call(Inputs::at(args, i)...); }
	template <int N> static INLINE Run<T, N> run(const Args& args, u64 i) {
		return apply<N>(Inputs::template run<N>(args, i)...);
	}
	static INLINE bool aligned(const Args& args) { return (Inputs::aligned(args) && ...); }
	static INLINE void prefetch(const Args& args, u64 i, u32 count) { (Inputs::prefetch(args, i, count), ...); }

	template <int N, class... Runs> static INLINE Run<T, N> apply(const Runs&... runs) {
		Run<T, N> out;
#pragma unroll
		for (int j = 0; j < N; j++) out.at[j] = F::call(runs[j]...);
		return out;
	}
};

// Outlined has one copy of a source's code, however many elements a thread takes.
template <class Source> struct Outlined : Computed {
	using Type = typename Source::Type;
	static __device__ __noinline__ Type at(const Args& args, u64 i) { return Source::at(args, i); }
	template <int N> static INLINE Run<Type, N> run(const Args& args, u64 i) { return one_by_one<Outlined, N>(args, i); }
};

// Picked gives the elements of From at the positions in Where, or at Last if they are beyond that.
template <class From, class Where, class Last> struct Picked : Computed {
	using Type = typename From::Type;
	static INLINE Type at(const Args& args, u64 i) {
		return From::at(args, min(u64(Where::at(args, i)), u64(Last::at(args, i))));
	}
	template <int N> static INLINE Run<Type, N> run(const Args& args, u64 i) { return one_by_one<Picked, N>(args, i); }
};

// Bound is a predicate or an operator: F, with its last parameters taken from sources.
template <class F, class... Inputs> struct Bound {
	template <class... First> static INLINE auto call(const Args& args, u64 i, const First&... first) {
		return F::call(first..., Inputs::at(args, i)...);
	}
	static INLINE void prefetch(const Args& args, u64 i, u32 count) { (Inputs::prefetch(args, i, count), ...); }
};

template <class R> struct Conversion {
	template <class T> static INLINE R call(T x) { return convert<R>(Wide<T>(x)); }
};

template <class T> struct Progression {
	static INLINE T call(i64 i, Wide<T> first, Wide<T> step) {
		if constexpr (is_float<T>) return convert<T>(i == 0 ? double(first) : first + double(i) * step);
		else return T(u64(first) + u64(i) * u64(step));
	}
};

// load_runs reads a thread's part of the count elements from start on: run r begins offset + r*stride after start.
// fast says that all of them are there, and aligned. Otherwise the last element stands in for those beyond it.
template <class Source, int N, int Runs>
INLINE void load_runs(const Args& args, u64 start, u32 count, u32 offset, u32 stride, bool fast,
                      Run<typename Source::Type, N> (&runs)[Runs]) {
	if constexpr (!is_large<typename Source::Type>) {
		if (fast) {
#pragma unroll
			for (int r = 0; r < Runs; r++) runs[r] = Source::template run<N>(args, start + offset + u64(r) * stride);
			return;
		}
	}
#pragma unroll
	for (int r = 0; r < Runs; r++) {
#pragma unroll
		for (int j = 0; j < N; j++) runs[r].at[j] = Source::at(args, start + min(offset + r * stride + j, count - 1));
	}
}

// store_run writes those of a run's elements that come before count. With fast, all do, and dst is aligned.
template <class T, int N> INLINE void store_run(T* dst, u32 count, u32 offset, bool fast, const Run<T, N>& run) {
	if (fast) return run.store(dst + offset);
#pragma unroll
	for (int j = 0; j < N; j++) {
		if (offset + j < count) dst[offset + j] = run[j];
	}
}

// within returns how many of the size elements from start on come before end.
INLINE u32 within(u64 start, u32 size, u64 end) { return min(u64(size), end - start); }

// prefetch_tile asks for a tile that a later block will read, which then waits for L2 and not for memory.
template <class... Sources> INLINE void prefetch_tile(const Args& args, u64 start, u32 size, u64 end) {
	if (threadIdx.x == 0 && start < end) (Sources::prefetch(args, start, within(start, size, end)), ...);
}

} // namespace algo
