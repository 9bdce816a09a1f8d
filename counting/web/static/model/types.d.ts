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
}

interface Correction {
  kind: "added" | "rejected" | "moved";
  at: Point;
  reach: number[];
  spared: Point[];
  label: number;
  to: Point | null;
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
    pixel_size: { length: number; unit: string } | null;
    notes: string[];
  };
  boxes: DrawnBox[];
  own: { region: Polygon | "whole" | null; sensitivity: number | null };
  corrections: Correction[];
  detections: Record<string, Detection>;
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
}

interface Progress {
  stage: string;
  done?: number;
  total?: number;
}
