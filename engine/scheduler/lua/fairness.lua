-- Who gets the next free slot. The indexes of accounts.lua keep the order that these two functions define.

-- Pools under their minimum share first, the furthest under it leading; then the least slot time per weight.
local function pool_before(a, b)
  if is_needy(a) ~= is_needy(b) then return is_needy(a) end
  local a_has, b_has = a.used, b.used
  if is_needy(a) then a_has, b_has = a.running / a.min_share, b.running / b.min_share end
  if a_has ~= b_has then return a_has < b_has end
  return a.name < b.name
end

-- Whether one task set is served before another: by their pools, then by the pool's own mode, then by arrival.
local function set_before(a, b)
  if not totals.fifo then
    if a.pool ~= b.pool then return pool_before(pools.get(a.pool), pools.get(b.pool)) end
    if pools.get(a.pool).mode == 'FAIR' and a.used ~= b.used then return a.used < b.used end
  end
  if a.order ~= b.order then return a.order < b.order end
  return a.id < b.id
end

-- Returns the task set that this slot should serve next, and the earliest time at which a task that is waiting for
-- another slot may run here.
local function choose(slot)
  local best, retry_at
  local function if_it_has_a_task(set)
    if queue_for(set, slot) then return set end
    retry_at = math.min(retry_at or math.huge, now < set.host_from and set.host_from or set.anywhere_from)
  end
  local function best_of(pool) return first_set(asking_sets_of(pool), if_it_has_a_task) end

  if totals.waiting > 0 and not slot.draining then
    if totals.fifo then
      best = first_set(SETS_BY_ARRIVAL, if_it_has_a_task)
    else
      best = first_pool(NEEDY_POOLS, best_of) or first_pool(ASKING_POOLS, best_of)
    end
  end
  for _, task in ipairs(slot.suspended) do
    local set = set_of(task)
    if set and under_cap(apps.get(set.app)) then
      count_tasks(set, 0, 0) -- which charges it and its pool
      if not best or set_before(set, best) then best = set end
    end
  end
  return best, retry_at
end

-- A task that has had its time slice gives way if, were its slot free, another pool would get that slot, or another
-- job in its own FAIR pool.
local function must_give_way(slot)
  local own = set_of(slot.task)
  if not own or totals.fifo or now < slot.task.since + request.time_slice then return false end
  if redis.call('ZCOUNT', OFFERED_SLOTS, now - OFFER_SECONDS, '+inf') > 0 then return false end -- help is on its way
  count_tasks(own, -1, 0)
  local other = choose(slot) or own
  local is_rival = other.pool ~= own.pool or (pools.get(own.pool).mode == 'FAIR' and other.order ~= own.order)
  local gives_way = is_rival and set_before(other, own)
  count_tasks(own, 1, 0)
  return gives_way
end
