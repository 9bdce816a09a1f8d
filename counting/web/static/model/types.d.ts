// The job as Python's `JobRecord` gives it. docs/formats.md describes each field.

type Point = number[];
type Box = number[];
type Polygon = Point[];

interface Settings {
  method: string;
  backbone: string;
  k: number;
  ellipse: boolean;
  threshold: boolean;
  sensitivity: number;
  fixed_scale: boolean;
}

interface DensityMap {
  rows: number;
  columns: number;
  values: string;
}

interface Detection {
  weights: { sha256: string; name: string | null } | null;
  objects: Record<string, number[]> | null;
  density: DensityMap;
  raw_density: DensityMap;
  extent: Box;
  object_size: number;
  boxes: Box[];
  region: Polygon | null;
  notes: string[];
  seconds: number;
  looks: object | null;
  taught: { confidence: number[]; label: number[]; outdated: boolean } | null;
}

interface Correction {
  kind: "added" | "rejected" | "moved";
  at: Point;
  reach: number[];
  spared: Point[];
  label: number;
  to: Point | null;
  teaches: boolean;
}

interface DrawnBox {
  box: Box;
  label: number | null;
}

interface Panel {
  settings: Settings;
  detection: Detection | null;
  error: string | null;
}

interface Entry {
  id: string;
  file: string;
  name: string;
  size: number[] | null;
  reading: { channel: string | number | null; frame: string | number | null; rules: number };
  facts: {
    channels: string[];
    frames: number;
    frame_kind: string;
    brightness: object | null;
    pixel_size: PixelSize | null;
    notes: string[];
  };
  boxes: DrawnBox[];
  own: {
    region: Polygon | "whole" | null;
    regions: Record<string, Polygon> | null;
    sensitivity: number | null;
    pixel_size: PixelSize | null;
  };
  corrections: Correction[];
  detections: Record<string, Detection>;
  outlines: {
    points: Point[];
    polygons: number[][];
    values: Record<string, number[]>;
    outdated: boolean;
  } | null;
  redrawn: { at: Point; polygon: Polygon | null }[];
  error: string | null;
  checked: boolean;
  only_lends: boolean;
  panels: Panel[];
  true_count: number | null;
}

interface Job {
  version: number;
  name: string;
  settings: Settings;
  classes: string[];
  region: Polygon | null;
  regions: Record<string, Polygon>;
  measuring: { pixel_size: PixelSize | null; exclude_edges: boolean; filters: Record<string, number[]> };
  lesson: { photos: number; pulls: DensityMap } | null;
  lender: string | null;
  photos: Entry[];
}

/** A job with its photos' files, by `Entry.file`. */
interface Work {
  id: string;
  job: Job;
  files: Map<string, Blob>;
  example?: string;
}

interface Dot {
  at: Point;
  sides: number[];
  label: number;
  confidence: number;
  source: "found" | "added" | "moved";
  correction?: Correction;
  row?: number; // among the candidates
  untaught?: number; // its confidence before any learning
}

/** For an estimate, the dots are null. Otherwise `found + added - removed` is the number `unfiltered`. */
interface Tally {
  count: number;
  dots: Dot[] | null;
  unfiltered: Dot[] | null;
  counts: number[];
  found: number;
  added: number;
  removed: number;
  reliability: string;
}

/** Whether a place in a photo is counted. */
type Cover = (point: Point) => boolean;

interface PixelSize {
  length: number;
  unit: string;
}

interface Progress {
  stage: string;
  done?: number;
  total?: number;
}
