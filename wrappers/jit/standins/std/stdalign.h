// alignas and alignof are keywords of C++.
#pragma once
